<!--
  Both arms as one straight segment, which swings at the shoulder. `arms = true` attaches it to the
  trunk of jumper.xml, whose muscles and tendons these copy. docs/muscle-body.md has the numbers.
-->
<mujoco model="arms">
  <option timestep="0.0005" integrator="discrete" cone="elliptic" impratio="200" jacobian="dense">
    <flag island="disable" midphase="disable"/>
  </option>

  <worldbody>
    <body name="arm" pos="-0.03 0 0.47">
      <joint name="shoulder" axis="0 -1 0" range="-70 180" damping="1" solreflimit="0.01 1"/>
      <inertial pos="0 0 -0.3" mass="7.4" diaginertia="0.22 0.22 0.22"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.62" size="0.04" contype="0" conaffinity="0"
            rgba="0.85 0.7 0.55 1"/>
    </body>
    <body name="deltoid_fibre">
      <joint name="deltoid_fibre" type="slide" armature="0.2" damping="10"/>
      <inertial pos="0 0 0" mass="1e-6" diaginertia="1e-12 1e-12 1e-12"/>
    </body>
    <body name="latissimus_fibre">
      <joint name="latissimus_fibre" type="slide" armature="0.2" damping="10"/>
      <inertial pos="0 0 0" mass="1e-6" diaginertia="1e-12 1e-12 1e-12"/>
    </body>
  </worldbody>

  <tendon>
    <fixed name="deltoid" stiffness="850000" springlength="-2 -0.1405">
      <joint joint="deltoid_fibre" coef="-1"/>
      <joint joint="shoulder" coef="-0.03"/>
    </fixed>
    <fixed name="latissimus" stiffness="1000000" springlength="-2 -0.0934">
      <joint joint="latissimus_fibre" coef="-1"/>
      <joint joint="shoulder" coef="0.03"/>
    </fixed>
  </tendon>

  <actuator>
    <muscle name="deltoid" joint="deltoid_fibre" force="3400" lengthrange="0 0.13" range="0 1"
            lmin="0.3" lmax="1.7" vmax="12" fvmax="1.5" fpmax="0.2" ctrlrange="0 1"/>
    <muscle name="latissimus" joint="latissimus_fibre" force="4000" lengthrange="0 0.13" range="0 1"
            lmin="0.3" lmax="1.7" vmax="12" fvmax="1.5" fpmax="0.2" ctrlrange="0 1"/>
  </actuator>

  <sensor>
    <jointlimitfrc name="shoulder_stop" joint="shoulder"/>
  </sensor>
</mujoco>
