<!--
  A seven-joint arm (shoulder 3, elbow 1, wrist 3) that holds the pad. It is drawn in its starting
  posture, so every joint's zero is home. Gravity is compensated and the impedance is six site
  actuators, so the whole low-level controller runs inside MuJoCo.
-->
<mujoco model="arm">
  <include file="puck.xml"/>

  <default>
    <default class="link">
      <!-- The weak springs settle the one direction that the six actuators leave free. -->
      <joint armature="0.1" damping="1" stiffness="0.5" range="-150 150"/>
      <geom type="capsule" contype="0" conaffinity="0" rgba="0.92 0.92 0.92 1"/>
    </default>
    <default class="turn">
      <position kp="150" kv="10"/>
    </default>
  </default>

  <worldbody>
    <site name="home" pos="0.36 0 0.03" size="0.001"/>
    <geom class="link" type="cylinder" fromto="0 0 0 0 0 0.25" size="0.07"/>
    <body name="shoulder" pos="0 0 0.33" childclass="link" gravcomp="1">
      <joint name="shoulder_yaw" axis="0 0 1"/>
      <geom fromto="0 0 -0.08 0 0 0" size="0.06" mass="3"/>
      <body name="shoulder_block" gravcomp="1">
        <joint name="shoulder_pitch" axis="0 1 0"/>
        <geom fromto="0 -0.04 0 0 0.04 0" size="0.06" mass="2"/>
        <body name="upper_arm" gravcomp="1">
          <joint name="shoulder_roll" axis="0.2 0 0.37"/>
          <geom fromto="0 0 0 0.2 0 0.37" size="0.045" mass="3"/>
          <body name="elbow" pos="0.2 0 0.37" gravcomp="1">
            <joint name="elbow" axis="0 1 0"/>
            <geom fromto="0 -0.03 0 0 0.03 0" size="0.05" mass="1.5"/>
            <body name="forearm" gravcomp="1">
              <joint name="wrist_roll" axis="0.16 0 -0.47"/>
              <geom fromto="0 0 0 0.16 0 -0.47" size="0.035" mass="2"/>
              <body name="wrist" pos="0.16 0 -0.47" gravcomp="1">
                <joint name="wrist_pitch" axis="0 1 0"/>
                <geom fromto="0 -0.02 0 0 0.02 0" size="0.04" mass="1"/>
                <body name="hand" gravcomp="1">
                  <joint name="wrist_yaw" axis="0 0 1"/>
                  <geom fromto="0 0 0 0 0 -0.1" size="0.025" mass="0.6"/>
                  <geom fromto="0 0 -0.1 0 0 -0.2" size="0.005" mass="0.04"/>
                  <geom class="pad" pos="0 0 -0.2" mass="0.01"/>
                  <site name="tool" pos="0 0 -0.2" size="0.001"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <!-- The controls are the target's offset from home. Height and orientation stay there. -->
  <actuator>
    <position name="x" class="impedance" site="tool" refsite="home" gear="1 0 0 0 0 0"/>
    <position name="y" class="impedance" site="tool" refsite="home" gear="0 1 0 0 0 0"/>
    <position name="z" class="impedance" site="tool" refsite="home" gear="0 0 1 0 0 0"/>
    <position name="roll" class="turn" site="tool" refsite="home" gear="0 0 0 1 0 0"/>
    <position name="pitch" class="turn" site="tool" refsite="home" gear="0 0 0 0 1 0"/>
    <position name="yaw" class="turn" site="tool" refsite="home" gear="0 0 0 0 0 1"/>
  </actuator>

  <sensor>
    <framepos name="tool" objtype="site" objname="tool"/>
  </sensor>
</mujoco>
