<mujoco>
  <asset><mesh name="hand" file="hand.obj"/></asset>
  <worldbody>
    <body name="arm">
      <joint name="elbow" axis="0 1 0" damping="0.1"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02" mass="1"/>
      <geom type="mesh" mesh="hand" pos="0.3 0 0" mass="0.1"/>
    </body>
  </worldbody>
  <actuator><motor name="biceps" joint="elbow" ctrlrange="-5 5"/></actuator>
</mujoco>
