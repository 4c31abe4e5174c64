"""An edit of the dynamics changes the one thing that it names."""

import copy
import importlib.util
import pickle
from pathlib import Path

import cloudpickle
import mujoco
import numpy as np
import pytest
from helpers import play, scene_of, trials_of
from hypothesis import given, settings
from hypothesis import strategies as st

import evo
from evo.experiment.loading import load_setup

GYMNASIUM = Path(importlib.util.find_spec("gymnasium").origin).parent
MODELS = pytest.mark.parametrize(
    "path", sorted(GYMNASIUM.rglob("*.xml")), ids=lambda path: path.stem
)
SLED = """
<mujoco><option cone="elliptic"/><default><geom condim="1"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="5 5 1" condim="3" friction="0.5"/>
    <body name="sled" pos="0 0 0.05">
      <joint name="x" type="slide" axis="1 0 0"/><joint name="z" type="slide"/>
      <geom name="sole" type="box" size="0.1 0.1 0.05" mass="1" friction="0.2"/>
      <geom name="paint" size="0.01" contype="0" conaffinity="0" mass="0"/>
    </body>
  </worldbody>
  <keyframe><key qvel="1 0"/></keyframe>
</mujoco>"""
# The foot has priority and other contacts, so no geom's own friction can be the floor's.
PAW = """
<mujoco><worldbody>
  <geom name="floor" type="plane" size="5 5 1"/>
  <body pos="0 0 0.1"><freejoint/>
    <geom name="foot" size="0.1" priority="1" condim="6" friction="0.8 0.02 0.01"/>
    <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.09" solref="0.01 1"/>
  </body>
  <body pos="0.05 0.05 0.3"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
</worldbody><keyframe><key qvel="1 0 0 0 0 0 0 0 0 0 0 0"/></keyframe></mujoco>"""


def wiggling(path):
    """A model under a fixed, lively control, for long enough to meet the floor."""
    return scene_of(
        path, lambda time, n: 0.4 * np.sin(9 * time + np.arange(n)), duration=0.7, period=0.06
    )


def motion(scene, **dynamics):
    return play(scene, **dynamics).state["qpos"]


@MODELS
def test_nominal_values_leave_gymnasiums_models_as_they_are(path):
    scene = wiggling(path)
    as_written = motion(scene)
    assert np.ptp(as_written, axis=0).max() > 1e-3
    for name, parameter in scene.parameters().items():
        assert (motion(scene, **{name: parameter.nominal}) == as_written).all(), name


def recompiled(path, model, name, value):
    """The model with one value changed in its source, by means that the engine does not use."""
    spec = mujoco.MjSpec.from_file(str(path))
    part, _, quantity = name.rpartition("_")
    if quantity == "mass":
        spec.compiler.settotalmass = -1
        spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
        for i, body in enumerate(spec.bodies[1:], 1):
            scale = value / model.body_mass[i] if (body.name or f"body{i}") == part else 1
            body.explicitinertial, body.ipos, body.iquat = (
                True,
                model.body_ipos[i],
                model.body_iquat[i],
            )
            body.mass, body.inertia = scale * model.body_mass[i], scale * model.body_inertia[i]
    elif quantity == "damping":
        joint = spec.joint(part) or spec.joints[int(part.removeprefix("joint"))]
        joint.damping[0] = value
    elif quantity == "gravity":
        spec.option.gravity *= value / np.linalg.norm(spec.option.gravity)
    elif quantity == "stiffness":
        spring = spec.joint(part) or spec.tendon(part)
        (spring or spec.joints[int(part.removeprefix("joint"))]).stiffness[0] = value
    elif quantity == "gain":
        actuator = spec.actuator(part) or spec.actuators[int(part.removeprefix("actuator"))]
        actuator.gainprm[0] *= value
    else:
        geom = model.geom(part).id
        for i, shape in enumerate(spec.geoms):
            shape.name = shape.name or f"geom{i}"
        for (first, second), contact in every_contact(model).items():
            if geom in (first, second) and contact["dim"] > 1:
                pair = spec.add_pair(
                    geomname1=spec.geoms[first].name, geomname2=spec.geoms[second].name
                )
                pair.condim, pair.margin = contact["dim"], model.geom_margin[[first, second]].sum()
                pair.solref, pair.solimp = contact["solref"], contact["solimp"]
                pair.friction = [value, value, *contact["friction"][2:]]
    return spec.compile()


def every_contact(model):
    """MuJoCo's parameters for each two geoms that may collide, found by letting all be in reach."""
    model = copy.copy(model)
    model.geom_margin[:] = model.pair_margin[:] = 50
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    data = mujoco.MjData(model)
    mujoco.mj_setConst(model, data)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    fields = ("dim", "friction", "solref", "solimp", "adhesion")
    return {
        tuple(sorted(contact.geom.tolist())): {
            field: np.array(getattr(contact, field)).tolist() for field in fields
        }
        for contact in data.contact
    }


@MODELS
@pytest.mark.filterwarnings("ignore:compiler attribute 'settotalmass'")
def test_a_changed_value_equals_a_model_recompiled_to_have_it(path):
    scene = wiggling(path)
    as_written, effects = motion(scene), []
    for name, parameter in scene.parameters().items():
        for factor in (0.4, 1.7) if name.endswith("friction") else (1.7,):
            value, rebuilt = factor * parameter.nominal or 0.3, wiggling(path)
            rebuilt.model = recompiled(path, scene.model, name, value)
            edited = motion(scene, **{name: value})
            assert edited == pytest.approx(motion(rebuilt), abs=1e-6), name
            effects.append(np.abs(edited - as_written).max() > 1e-4)
    assert any(effects)


@pytest.mark.parametrize("geom", ["sole", "floor"])
@pytest.mark.parametrize("friction", [0.1, 0.5, 0.8])
def test_a_sled_slides_as_far_as_its_friction_says(geom, friction):
    scene = scene_of(SLED, duration=1.5)
    assert scene.parameters()[f"{geom}_friction"].nominal == 0.5  # the contact's
    travel = play(scene, **{f"{geom}_friction": friction})["x"][-1]
    assert travel == pytest.approx(1 / (2 * friction * 9.81), rel=0.03)


def test_a_friction_that_could_have_no_effect_is_refused():
    experiment = {"scene": scene_of(SLED), "objective": lambda rollout: 0.0}
    phase = {"name": "a", "generations": 1, "dynamics": {"paint_friction": 0.3}}
    with pytest.raises(evo.InputError, match=r"'paint_friction'.*only if it can make a contact"):
        load_setup(experiment | {"phase": [phase]})


SURFACES = st.fixed_dictionaries(
    {
        "friction": st.sampled_from(["0.3", "1 0.02 0.01", "1.5"]),
        "condim": st.sampled_from([1, 3, 3, 6]),
        "priority": st.sampled_from([0, 0, 0, 1]),
        "solref": st.sampled_from(["0.02 1", "0.02 1", "-900 -40"]),
        "adhesion": st.sampled_from([0, 0, 0, 2]),
        "conaffinity": st.sampled_from([0, 1]),
    }
)


@given(
    st.lists(SURFACES, min_size=2, max_size=4),
    st.sampled_from(["", "", 'fricmix="min"', 'fricmix="geometric" solmix="series"']),
    st.booleans(),
    st.lists(st.sampled_from([None, "nominal", 0.1, 0.7, 2.0]), min_size=4, max_size=4),
)
@settings(max_examples=300)
def test_a_friction_changes_nothing_else_about_any_contact(surfaces, rules, paired, frictions):
    geoms = [" ".join(f'{key}="{value}"' for key, value in surface.items()) for surface in surfaces]
    bodies = [
        f'<body pos="{i} 0 0"><freejoint/><geom name="g{i}" size=".1" {geom}/></body>'
        for i, geom in enumerate(geoms)
    ]
    pair = '<pair geom1="g0" geom2="g1" condim="3" friction=".6 .6"/>' * paired
    scene = scene_of(
        f"<mujoco><option {rules}/><worldbody>{''.join(bodies)}</worldbody>"
        f"<contact>{pair}</contact></mujoco>"
    )
    edits = {
        i: friction
        for i, friction in enumerate(frictions)
        if friction and f"g{i}_friction" in scene.parameters()
    }
    values = {f"g{i}_friction": value for i, value in edits.items()}
    values |= {
        name: scene.parameters()[name].nominal for name in values if values[name] == "nominal"
    }
    edited = scene.model_of(evo.Rollout({}, episode=evo.Episode(values)))
    before, after = every_contact(scene.model), every_contact(edited)
    assert before.keys() == after.keys()
    for geoms, contact in before.items():
        own = contact["friction"][0]
        if given := [
            own if edits[geom] == "nominal" else edits[geom] for geom in geoms if geom in edits
        ]:
            contact["friction"][:2] = [max(given)] * 2
        for parameters in (contact, after[geoms]):
            del parameters["friction"][parameters["dim"] - 1 :]  # MuJoCo ignores the rest
        for field, expected in contact.items():
            assert after[geoms][field] == pytest.approx(expected), (geoms, field)


def test_a_model_that_needs_pairs_gets_them_and_moves_as_before():
    Path("paw.xml").write_text(PAW)
    scene = scene_of(Path("paw.xml").absolute(), duration=0.5)
    phase = {"name": "a", "generations": 1, "dynamics": {"floor_friction": {"uniform": [0.1, 1]}}}
    load_setup({"scene": scene, "objective": lambda rollout: 0.0, "phase": [phase]})
    Path("paw.xml").unlink()  # as on a cluster's worker
    scene, nominal = (
        pickle.loads(cloudpickle.dumps(scene)),
        scene.parameters()["floor_friction"].nominal,
    )
    episodes = [evo.Episode({"floor_friction": value}) for value in (nominal, 0.1)]
    same, slippery = scene.simulate(trials_of(scene, np.zeros((2, 1)), episodes))
    assert nominal == 0.8 and (same.state["qpos"] == motion(scene)).all()
    assert slippery.state["qpos"][-1, 0] > same.state["qpos"][-1, 0] + 0.05


def test_a_scenes_own_randomize_gets_pairs_too():
    stock = scene_of(PAW, duration=0.5)

    class Own(type(stock)):
        dynamics = {"grip": evo.Parameter(0.8)}

        def randomize(self, sim):
            sim.set_friction("floor", sim.dynamics["grip"])

    assert (motion(Own(), grip=0.1) == motion(stock, floor_friction=0.1)).all()


def test_a_moved_centre_of_mass_equals_a_model_compiled_with_it():
    box = """<mujoco><worldbody><body name="box"><freejoint/>
      <inertial pos="{} 0 0" mass="1" diaginertia="1 2 2.5"/>
    </body></worldbody><keyframe><key qvel="0 0 0 1 2 3"/></keyframe></mujoco>"""

    class Lopsided(type(scene_of(box.format(0)))):
        def randomize(self, sim):
            sim.body("box").ipos = (0.2, 0, 0)

    assert motion(Lopsided()) == pytest.approx(motion(scene_of(box.format(0.2))), abs=1e-9)


def test_a_model_with_no_source_says_what_it_lacks():
    scene = scene_of("")
    scene.model = mujoco.MjModel.from_xml_string(PAW)
    with pytest.raises(evo.InputError, match=r"friction of 'floor'.*<pair"):
        play(scene, floor_friction=0.1)


def test_a_ball_grown_in_randomize_rests_on_the_floor():
    ball = """<mujoco><worldbody><geom type="plane" size="1 1 1"/>
      <body pos="0 0 0.5"><joint name="z" type="slide"/><geom name="ball" size="0.05"/></body>
    </worldbody></mujoco>"""

    class Grown(type(scene_of(ball))):
        def randomize(self, sim):
            sim.geom("ball").size = (0.2, 0, 0)

    assert 0.5 + play(Grown())["z"].min() > 0.17
    assert 0.5 + play(Grown())["z"][-1] == pytest.approx(0.2, abs=0.002)


def one_joint(actuator, kind="hinge"):
    return f"""<mujoco><option gravity="0 0 0"/>
      <worldbody><body name="limb">
        <joint name="j" type="{kind}" {'range="-60 60"' * (kind == "hinge")}/>
        <geom size="0.2" mass="5"/>
      </body></worldbody><actuator>{actuator}</actuator>
      <keyframe><key qvel="{"0.3" if kind == "hinge" else "0.3 0 0"}"/></keyframe></mujoco>"""


def test_a_heavier_body_does_not_get_stronger_muscles():
    scene = scene_of(one_joint('<muscle name="m" joint="j" scale="5"/>'), lambda time, n: [1])
    scene.duration = scene.control_period = 0.004
    light, heavy = (play(scene, limb_mass=size)["m_force"][-1] for size in (5, 10))
    assert light < -0.01 and heavy == pytest.approx(light, rel=0.01)


@pytest.mark.parametrize(
    "actuator",
    [
        '<motor joint="j" gear="3"/>',
        '<position joint="j" kp="4" kv="1"/>',
        '<velocity joint="j" kv="2"/>',
        '<pid joint="j" kp="4" kv="1" ki="9"/>',
        '<muscle joint="j" scale="5"/>',
        '<muscle joint="j" force="2"/>',
        '<dcmotor joint="j" resistance="2" motorconst="0.3"/>',
        '<dcmotor joint="j" resistance="2" motorconst="0.3" inductance="0.01 0"/>',
        '<dcmotor joint="j" resistance="2" motorconst="0.3" input="pos" controller="4 9 1"/>',
        '<orientation joint="j" kp="4" kv="1"/>',
    ],
)
def test_twice_the_gain_moves_twice_the_mass_alike(actuator):
    model = one_joint(actuator, "ball" if "orientation" in actuator else "hinge")
    scene = scene_of(model, lambda time, n: np.full(n, 0.5), duration=0.1)
    doubled = motion(scene, actuator0_gain=2, limb_mass=10)
    assert doubled == pytest.approx(motion(scene), abs=1e-9)
    assert np.abs(doubled - motion(scene, limb_mass=10)).max() > 1e-5
    assert play(scene, actuator0_gain=0).state["qvel"][-1, 0] == pytest.approx(0.3)
