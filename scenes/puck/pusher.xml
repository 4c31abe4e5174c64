<!-- A 2 kg pad on two slides stands in for an arm under Cartesian impedance control. -->
<mujoco model="pusher">
  <include file="puck.xml"/>

  <worldbody>
    <site name="home" pos="0.36 0 0.03" size="0.001"/>
    <body name="tool" pos="0.36 0 0.03">
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 1 0"/>
      <geom class="pad" mass="2"/>
      <site name="tool" size="0.001"/>
    </body>
  </worldbody>

  <!-- The controls are the target's offset from home. -->
  <actuator>
    <position name="x" class="impedance" site="tool" refsite="home" gear="1 0 0 0 0 0"/>
    <position name="y" class="impedance" site="tool" refsite="home" gear="0 1 0 0 0 0"/>
  </actuator>

  <sensor>
    <framepos name="tool" objtype="site" objname="tool"/>
  </sensor>
</mujoco>
