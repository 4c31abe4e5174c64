<!-- Three blocks in a stack, and a thin paddle that strikes from the side. -->
<mujoco model="stack">
  <option timestep="0.0005" integrator="implicitfast" cone="elliptic" impratio="10"/>

  <default>
    <!-- A sliding contact in MuJoCo kicks the two sides apart, in proportion to its damping and the
         time step. Both are kept low, or a fast strike would throw the top block. -->
    <geom solref="-20000 -120"/>
    <default class="block">
      <geom type="box" size="0.025 0.025 0.015" mass="0.045" friction="0.4" rgba="0 0.45 0.7 1"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -0.5 2" dir="0 0.25 -1" directional="true"/>
    <camera name="side" pos="0.08 -0.45 0.15" xyaxes="1 0 0 0 0.25 0.97"/>
    <geom name="floor" type="plane" size="2 2 0.1" friction="0.8" rgba="0.75 0.78 0.8 1"/>
    <body name="bottom" pos="0 0 0.015">
      <freejoint name="bottom"/>
      <geom name="bottom" class="block"/>
    </body>
    <body name="middle" pos="0 0 0.045">
      <freejoint name="middle"/>
      <geom name="middle" class="block" rgba="0.9 0.6 0 1"/>
    </body>
    <body name="top" pos="0 0 0.075">
      <freejoint name="top"/>
      <geom name="top" class="block" rgba="0 0.62 0.45 1"/>
    </body>
    <!-- At zero, its face is 3 cm from the middle block's. -->
    <body name="paddle" pos="-0.059 0 0.045">
      <joint name="paddle_x" type="slide" axis="1 0 0"/>
      <joint name="paddle_z" type="slide" axis="0 0 1"/>
      <geom name="paddle" type="capsule" fromto="0 -0.02 0 0 0.02 0" size="0.004" mass="0.5"
            friction="0.1" solref="0.005 1" priority="1" rgba="0.2 0.2 0.2 1"/>
    </body>
  </worldbody>

  <actuator>
    <position name="x" joint="paddle_x" kp="20000" kv="200"/>
    <position name="z" joint="paddle_z" kp="20000" kv="200"/>
  </actuator>

  <!-- Each is the net force, in world axes, of the lower part on the upper. -->
  <sensor>
    <contact name="floor_bottom" geom1="floor" geom2="bottom" data="found force" reduce="netforce"/>
    <contact name="floor_middle" geom1="floor" geom2="middle" data="found force" reduce="netforce"/>
    <contact name="floor_top" geom1="floor" geom2="top" data="found force" reduce="netforce"/>
    <contact name="bottom_middle" geom1="bottom" geom2="middle" data="found force" reduce="netforce"/>
    <contact name="bottom_top" geom1="bottom" geom2="top" data="found force" reduce="netforce"/>
    <contact name="middle_top" geom1="middle" geom2="top" data="found force" reduce="netforce"/>
    <contact name="paddle_middle" geom1="paddle" geom2="middle" data="found force" reduce="netforce"/>
    <contact name="paddle_top" geom1="paddle" geom2="top" data="found force" reduce="netforce"/>
  </sensor>
</mujoco>
