<!--
  An object on a test bench, reduced to what the five interactions can show. It slides along x
  against Coulomb friction, and bounces along z on a spring and damper, which is that joint's limit.
  The two are kept apart because MuJoCo's sliding contacts hop, which would roughen the likelihood.
-->
<mujoco model="identify">
  <option timestep="0.0005" integrator="implicitfast"/>
  <worldbody>
    <light pos="0 -0.5 2" dir="0 0.25 -1" directional="true"/>
    <geom type="plane" size="1 1 0.1" contype="0" conaffinity="0" rgba="0.75 0.78 0.8 1"/>
    <body name="object" pos="0 0 0.025">
      <joint name="x" type="slide" axis="1 0 0" frictionloss="1"
             solreffriction="0.001 1" solimpfriction="0.9999 0.9999 0.001"/>
      <!-- At low impedance the limit is a true spring, which the object's weight compresses. -->
      <joint name="z" type="slide" axis="0 0 1" range="0 10" solimplimit="0.001 0.001 0.001"/>
      <geom type="box" size="0.03 0.03 0.025" mass="1" contype="0" conaffinity="0"
            rgba="0 0.45 0.7 1"/>
    </body>
  </worldbody>
</mujoco>
