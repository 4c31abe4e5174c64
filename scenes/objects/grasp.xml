<!-- A two-finger gripper around one object on a table. The object is filled in for each episode. -->
<mujoco model="grasp">
  <option timestep="0.0005" integrator="implicitfast" cone="elliptic" impratio="100"/>

  <default>
    <!-- The fingers touch only the object, and its priority makes the friction its own. -->
    <default class="finger">
      <joint type="slide" damping="20"/>
      <geom type="box" size="0.004 0.012 0.012" mass="0.05" contype="0" conaffinity="2" rgba="0.9 0.6 0 1"/>
      <site type="box" size="0.008 0.014 0.014" rgba="0 0 0 0"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -1 2" dir="0 0.5 -1" directional="true"/>
    <camera name="side" pos="0 -0.4 0.12" xyaxes="1 0 0 0 0.1 1"/>
    <geom name="floor" type="plane" size="1 1 0.1" rgba="0.75 0.78 0.8 1"/>

    <body name="object" pos="0 0 $half_height" simple="false">
      <freejoint name="object"/>
      <inertial pos="0 0 $centre" mass="$mass" diaginertia="$inertia"/>
      <geom name="object" type="$geom" size="$size" priority="1" condim="4" contype="3"
            friction="$friction 0.005 0.001" solref="0.005 1" rgba="0 0.45 0.7 1"/>
    </body>

    <body name="hand" pos="0 0 $half_height" gravcomp="1">
      <joint name="lift" type="slide" axis="0 0 1"/>
      <geom type="box" pos="0 0 0.065" size="0.06 0.012 0.005" mass="1" contype="0" conaffinity="0"/>
      <body name="left_finger" pos="-0.004 0 0" childclass="finger" gravcomp="1">
        <joint name="left" axis="-1 0 0"/>
        <geom/>
        <geom pos="-0.002 0 0.036" size="0.002 0.012 0.024" mass="0" conaffinity="0"/>
        <site name="left"/>
      </body>
      <body name="right_finger" pos="0.004 0 0" childclass="finger" gravcomp="1">
        <joint name="right" axis="1 0 0"/>
        <geom/>
        <geom pos="0.002 0 0.036" size="0.002 0.012 0.024" mass="0" conaffinity="0"/>
        <site name="right"/>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="left" joint2="right" solref="0.005 1"/>
  </equality>

  <tendon>
    <fixed name="grip">
      <joint joint="left" coef="-1"/>
      <joint joint="right" coef="-1"/>
    </fixed>
  </tendon>

  <actuator>
    <!-- The force of each finger, in N, which follows its command with a lag. -->
    <general name="grip" tendon="grip" dyntype="filterexact" dynprm="0.02" ctrlrange="0 120"/>
    <position name="lift" joint="lift" kp="10000" kv="200"/>
  </actuator>

  <sensor>
    <touch name="left" site="left"/>
    <touch name="right" site="right"/>
  </sensor>
</mujoco>
