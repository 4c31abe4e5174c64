<!-- Two cubes that look alike, and a light fingertip on two slides whose force is limited. -->
<mujoco model="pair">
  <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10"/>

  <default>
    <default class="cube">
      <geom type="box" size="0.03 0.03 0.03" mass="1" priority="1" solref="0.008 1"
            rgba="0 0.45 0.7 1"/>
    </default>
    <motor ctrlrange="-40 40"/>
  </default>

  <worldbody>
    <light pos="0 -0.5 2" dir="0 0.25 -1" directional="true"/>
    <camera name="overview" pos="0.1 -0.55 0.45" xyaxes="1 0 0 0 0.62 0.78"/>
    <geom name="floor" type="plane" size="2 2 0.1" rgba="0.75 0.78 0.8 1"/>
    <body name="left" pos="0 0.08 0.03">
      <freejoint name="left"/>
      <geom name="left" class="cube"/>
    </body>
    <body name="right" pos="0 -0.08 0.03">
      <freejoint name="right"/>
      <geom name="right" class="cube"/>
    </body>
    <body name="finger" pos="0 0 0.025">
      <joint name="finger_x" type="slide" axis="1 0 0"/>
      <joint name="finger_y" type="slide" axis="0 1 0"/>
      <geom name="finger" size="0.008" mass="0.1" priority="2" friction="0.5" solref="0.005 1"
            rgba="0.9 0.6 0 1"/>
    </body>
  </worldbody>

  <actuator>
    <motor name="x" joint="finger_x"/>
    <motor name="y" joint="finger_y"/>
  </actuator>
</mujoco>
