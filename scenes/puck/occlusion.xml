<!-- The pusher's table with a second, identical puck, and a raised wall that hides what is under it. -->
<mujoco model="occlusion">
  <include file="pusher.xml"/>

  <worldbody>
    <geom name="wall" type="box" pos="0.14 0 0.1" size="0.06 0.2 0.05" contype="0" conaffinity="0"
          rgba="0.5 0.5 0.5 1"/>
    <body name="twin" pos="0 0.3 0.02">
      <freejoint name="twin"/>
      <geom name="twin" type="cylinder" size="0.035 0.02" mass="0.2" rgba="0 0.45 0.7 1"/>
    </body>
  </worldbody>
</mujoco>
