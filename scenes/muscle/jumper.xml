<!--
  A planar jumper: trunk, thigh, shank and foot, with nine Hill-type muscles on elastic tendons.
  Both legs move as one, so leg masses and muscle forces are those of two legs.
  x is forward and z up. Flexion, dorsiflexion and forward lean are positive; zero is upright.
  docs/muscle-body.md gives the source of every number.
-->
<mujoco model="jumper">
  <!-- Only the discrete integrator is stable with tendons this stiff.
       impratio keeps the soft foot contacts from creeping. -->
  <option timestep="0.0005" integrator="discrete" cone="elliptic" impratio="200" jacobian="dense">
    <flag island="disable" midphase="disable"/>
  </option>

  <default>
    <geom contype="0" conaffinity="0" rgba="0.85 0.7 0.55 1"/>
    <!-- range="0 1" makes the upper end of each lengthrange the optimal fibre length. -->
    <muscle range="0 1" lmin="0.3" lmax="1.7" vmax="12" fvmax="1.5" fpmax="0.2"
            timeconst="0.01 0.04" ctrlrange="0 1"/>
    <pair friction="0.9 0.9 0 0 0"/>
    <default class="sole">
      <!-- A low impedance makes the contact a true spring and damper, about 140 kN/m and
           570 N s/m. MuJoCo's usual contact lets a light, fast foot chatter. -->
      <pair solref="-20000 -80" solimp="0.005 0.005 0.001"/>
    </default>
    <default class="leg">
      <joint damping="1" solreflimit="0.01 1"/>
      <geom type="capsule"/>
    </default>
    <default class="fibre">
      <joint type="slide" armature="0.2" damping="10"/>
      <geom size="0.001" mass="1e-6" group="3"/>
    </default>
  </default>

  <worldbody>
    <light pos="1 -2 3" dir="-1 2 -3" directional="true"/>
    <camera name="side" pos="0 -3.4 1.15" xyaxes="1 0 0 0 0 1"/>
    <geom name="floor" type="plane" size="3 3 0.1" rgba="0.75 0.78 0.8 1"/>

    <body name="trunk" pos="0 0 0.883">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="torso_pitch" axis="0 1 0"/>
      <inertial pos="-0.045 0 0.365" mass="46.01" diaginertia="2.93 2.93 2.93"/>
      <geom name="torso" type="capsule" fromto="-0.02 0 0.03 -0.03 0 0.48" size="0.1"
            rgba="0 0.45 0.7 1"/>
      <geom name="head" pos="-0.01 0 0.71" size="0.1"/>

      <body name="thigh" childclass="leg">
        <joint name="hip" axis="0 -1 0" range="-30 120"/>
        <inertial pos="0 0 -0.17" mass="18.602" diaginertia="0.2824 0.2824 0.2824"/>
        <geom fromto="0 0 0 0 0 -0.396" size="0.06"/>

        <body name="shank" pos="0 0 -0.396">
          <joint name="knee" axis="0 1 0" range="0 120"/>
          <inertial pos="0 0 -0.187" mass="7.416" diaginertia="0.1022 0.1022 0.1022"/>
          <geom fromto="0 0 0 0 0 -0.43" size="0.04"/>
          <geom name="kneecap" type="sphere" size="0.055"/>

          <body name="foot" pos="0 0 -0.43">
            <joint name="ankle" axis="0 -1 0" range="-60 40"/>
            <inertial pos="0.051 0 -0.012" mass="2.5" diaginertia="0.0082 0.0082 0.0082"/>
            <geom fromto="-0.034 0 -0.027 0.136 0 -0.027" size="0.028"/>
            <geom name="heel" type="sphere" pos="-0.034 0 -0.027" size="0.03"/>
            <geom name="toe" type="sphere" pos="0.136 0 -0.027" size="0.03"/>
          </body>
        </body>
      </body>
    </body>

    <!-- MuJoCo's muscle has a rigid tendon, so each one pulls on a slide of its own instead.
         The slide's position is the fibre's length. -->
    <body childclass="fibre"><joint name="gluteus_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="hamstrings_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="biceps_short_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="iliopsoas_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="rectus_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="vasti_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="gastrocnemius_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="soleus_fibre"/><geom/></body>
    <body childclass="fibre"><joint name="tibialis_fibre"/><geom/></body>
  </worldbody>

  <contact>
    <pair geom1="floor" geom2="heel" class="sole"/>
    <pair geom1="floor" geom2="toe" class="sole"/>
    <!-- So that a fall ends on the floor. -->
    <pair geom1="floor" geom2="kneecap"/>
    <pair geom1="floor" geom2="torso"/>
    <pair geom1="floor" geom2="head"/>
  </contact>

  <!-- A tendon's length is the muscle's path (moment arms in metres times joint angles) less the
       fibre. It is slack within springlength, so it can only pull. -->
  <tendon>
    <fixed name="gluteus" stiffness="1007000" springlength="-2 -0.0975">
      <joint joint="gluteus_fibre" coef="-1"/>
      <joint joint="hip" coef="0.062"/>
    </fixed>
    <fixed name="hamstrings" stiffness="468000" springlength="-2 -0.0629">
      <joint joint="hamstrings_fibre" coef="-1"/>
      <joint joint="hip" coef="0.07"/>
      <joint joint="knee" coef="-0.03"/>
    </fixed>
    <fixed name="biceps_short" stiffness="487000" springlength="-2 -0.1205">
      <joint joint="biceps_short_fibre" coef="-1"/>
      <joint joint="knee" coef="-0.03"/>
    </fixed>
    <fixed name="iliopsoas" stiffness="827000" springlength="-2 -0.1140">
      <joint joint="iliopsoas_fibre" coef="-1"/>
      <joint joint="hip" coef="-0.04"/>
    </fixed>
    <fixed name="rectus" stiffness="195000" springlength="-2 -0.0654">
      <joint joint="rectus_fibre" coef="-1"/>
      <joint joint="hip" coef="-0.04"/>
      <joint joint="knee" coef="0.043"/>
    </fixed>
    <fixed name="vasti" stiffness="2118000" springlength="-2 -0.0540">
      <joint joint="vasti_fibre" coef="-1"/>
      <joint joint="knee" coef="0.043"/>
    </fixed>
    <fixed name="gastrocnemius" stiffness="335000" springlength="-2 -0.0749">
      <joint joint="gastrocnemius_fibre" coef="-1"/>
      <joint joint="knee" coef="-0.017"/>
      <joint joint="ankle" coef="0.046"/>
    </fixed>
    <fixed name="soleus" stiffness="823000" springlength="-2 -0.0600">
      <joint joint="soleus_fibre" coef="-1"/>
      <joint joint="ankle" coef="0.046"/>
    </fixed>
    <fixed name="tibialis" stiffness="373000" springlength="-2 -0.0610">
      <joint joint="tibialis_fibre" coef="-1"/>
      <joint joint="ankle" coef="-0.04"/>
    </fixed>
  </tendon>

  <actuator>
    <muscle name="gluteus" joint="gluteus_fibre" force="4470" lengthrange="0 0.157"/>
    <muscle name="hamstrings" joint="hamstrings_fibre" force="5970" lengthrange="0 0.11"/>
    <muscle name="biceps_short" joint="biceps_short_fibre" force="1850" lengthrange="0 0.11"/>
    <muscle name="iliopsoas" joint="iliopsoas_fibre" force="5030" lengthrange="0 0.107"/>
    <muscle name="rectus" joint="rectus_fibre" force="2690" lengthrange="0 0.09"/>
    <muscle name="vasti" joint="vasti_fibre" force="10420" lengthrange="0 0.099"/>
    <muscle name="gastrocnemius" joint="gastrocnemius_fibre" force="5150" lengthrange="0 0.065"/>
    <muscle name="soleus" joint="soleus_fibre" force="8160" lengthrange="0 0.06"/>
    <muscle name="tibialis" joint="tibialis_fibre" force="3630" lengthrange="0 0.068"/>
  </actuator>

  <sensor>
    <subtreecom name="com" body="trunk"/>
    <subtreelinvel name="com_velocity" body="trunk"/>
    <contact name="ground" geom1="floor" body2="foot" data="force torque pos" reduce="netforce"/>
    <subtreeangmom name="spin" body="trunk"/>
    <framepos name="heel" objtype="geom" objname="heel"/>
    <framepos name="toe" objtype="geom" objname="toe"/>
    <jointlimitfrc name="hip_stop" joint="hip"/>
    <jointlimitfrc name="knee_stop" joint="knee"/>
    <jointlimitfrc name="ankle_stop" joint="ankle"/>
  </sensor>
</mujoco>
