<!-- A fingertip and one object on a table. The object is filled in for each episode. -->
<mujoco model="tabletop">
  <option timestep="0.001" integrator="implicitfast" cone="elliptic" impratio="10"/>

  <worldbody>
    <light pos="0.5 -0.5 2" dir="0 0.25 -1" directional="true"/>
    <camera name="front" pos="1.05 0 0.35" xyaxes="0 1 0 -0.55 0 0.83"/>
    <camera name="top" pos="0.52 0 0.7"/>
    <camera name="side" pos="0.52 -0.6 0.3" xyaxes="1 0 0 0 0.45 0.89"/>
    <geom name="floor" type="plane" size="2 2 0.1" rgba="0.75 0.78 0.8 1"/>
    <site name="home" pos="0.36 0 0.015" size="0.001"/>
    <body name="goal" mocap="true">
      <site type="cylinder" size="0.03 0.0005" rgba="0 0.62 0.45 0.6"/>
    </body>

    <!-- Never "simple", so that every shape has the same layout and can share a batch. -->
    <body name="puck" pos="0.47 0 $half_height" simple="false">
      <freejoint name="puck"/>
      <inertial pos="0 0 $centre" mass="$mass" diaginertia="$inertia"/>
      <!-- Its priority makes its own friction and bounce those of its contact with the floor.
           Rolling friction lets a ball come to rest. -->
      <geom name="puck" type="$geom" size="$size" priority="1" condim="$condim"
            friction="$friction 0.005 0.001" solref="$solref" rgba="0 0.45 0.7 1"/>
    </body>

    <body name="tool" pos="0.36 0 0.015">
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 1 0"/>
      <geom name="tool" size="0.008" mass="2" friction="0.3" priority="2" rgba="0.9 0.6 0 1"/>
      <site name="tool" size="0.001"/>
      <camera name="wrist" pos="-0.06 0 0.12" xyaxes="0 -1 0 0.7 0 0.7" fovy="70"/>
    </body>
  </worldbody>

  <actuator>
    <position name="x" site="tool" refsite="home" gear="1 0 0 0 0 0" kp="2000" kv="126.5"/>
    <position name="y" site="tool" refsite="home" gear="0 1 0 0 0 0" kp="2000" kv="126.5"/>
  </actuator>

  <sensor>
    <framepos name="tool" objtype="site" objname="tool"/>
  </sensor>
</mujoco>
