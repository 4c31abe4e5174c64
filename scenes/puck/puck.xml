<!-- A puck on a table. The striker uses this alone; the pusher and the arm include it. -->
<mujoco model="puck">
  <!-- With the default pyramidal cone, a diagonal slide runs 41% too far. -->
  <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10"/>

  <default>
    <geom friction="0.5 0.005 0.0001"/>
    <default class="pad">
      <geom type="sphere" size="0.008" friction="1.5" priority="1" rgba="0.9 0.6 0 1"/>
    </default>
    <default class="impedance">
      <position kp="2000" kv="126.5"/>
    </default>
  </default>

  <worldbody>
    <light pos="0.5 -0.5 2" dir="0 0.25 -1" directional="true"/>
    <camera name="overview" pos="0.5 -0.6 0.55" xyaxes="1 0 0 0 0.65 0.76"/>
    <geom name="floor" type="plane" size="2 2 0.1" rgba="0.75 0.78 0.8 1"/>
    <body name="goal" mocap="true">
      <site type="cylinder" size="0.03 0.0005" rgba="0 0.62 0.45 0.6"/>
    </body>
    <body name="puck" pos="0.47 0 0.02">
      <freejoint name="puck"/>
      <geom name="puck" type="cylinder" size="0.035 0.02" mass="0.2" rgba="0 0.45 0.7 1"/>
    </body>
  </worldbody>
</mujoco>
