"""The muscle body's constants and channels after a subclass edits the model in `randomize`."""

import mujoco
import numpy as np
import pytest

import evo
from evo.core.controller import ControlLaw
from evo.simulation.trials import Trials

Jumper, Walker = evo.builtin_scene("jumper").Jumper, evo.builtin_scene("walker").Walker
jump = evo.builtin_fitness("jump")
EXCITATION, MASS = 0.3, 74.528  # the latter in kg


class ConstantExcitation(evo.Controller):
    def __init__(self, muscle_count):
        self.muscle_count = muscle_count

    def control(self, params, observation, memory):
        return np.full((len(observation["time"]), self.muscle_count), EXCITATION)


class EditableBody:
    """Calls `edit(sim, factor)`, where `factor` is a dynamics parameter that is nominally 1."""

    is_edited_first = False

    def randomize(self, sim):
        if self.is_edited_first:
            self.edit(sim, sim.dynamics["factor"])
        super().randomize(sim)
        if not self.is_edited_first:
            self.edit(sim, sim.dynamics["factor"])

    def simulate_edit(self, edit, factor, is_edited_first=False, **dynamics):
        """Return a nominal and an edited rollout, from one batch."""
        self.edit, self.is_edited_first = edit, is_edited_first
        self.dynamics = {**self.dynamics, "factor": evo.Parameter(1.0)}
        episodes = [evo.Episode(dynamics | {"factor": value}) for value in (1.0, factor)]
        law = ControlLaw("constant", ConstantExcitation(self.model.nu), [])
        return self.simulate(Trials({}, episodes, self.parameters(), controller=law))


class EditableJumper(EditableBody, Jumper):
    pass


class EditableWalker(EditableBody, Walker):
    default_controller = ""


@pytest.fixture(scope="module")
def jumper():
    return EditableJumper(duration=0.01)


def scale_fields(*fields, index=()):
    """Return an edit that multiplies the model's `fields` at `index` by the factor."""

    def apply_edit(sim, factor):
        for field in fields:
            sim.expand(field)[:, *index].T[:] *= factor

    return apply_edit


def scale_trunk_mass(sim, factor):
    sim.set_mass("trunk", factor * sim.model_field("body_mass")[:, sim.model.body("trunk").id])


def compute_initial_power(model, rollout):
    """Return the metabolic power in W of muscles at rest, from `model` and the published heats."""
    power = 0
    for muscle in map(model.actuator, range(model.nu)):
        optimal = muscle.lengthrange[1]
        stretch = rollout[f"{muscle.name}_length"][0] / optimal
        angles = np.pi / 2 * np.array([EXCITATION, rollout[f"{muscle.name}_activation"][0]])
        heats = ([40, 74] * np.sin(angles) + [133, 111] * (1 - np.cos(angles))) / 2
        factor = np.interp(stretch, [0.5, 1, 1.5], [0.5, 1, 0])
        power += 1059.7 * muscle.gainprm[2] / 0.25e6 * optimal * (heats[0] + factor * heats[1])
    return power


def assert_starts_at_rest(rollout):
    assert rollout["foot_load"][0] == pytest.approx(1, abs=0.005)
    assert rollout["above_standing"][0] == pytest.approx(0, abs=1e-6)


def test_stretch_and_metabolic_power_follow_the_length_range(jumper):
    nominal, edited = jumper.simulate_edit(scale_fields("actuator_lengthrange"), 0.7)
    for rollout, optimal in ((nominal, 0.099), (edited, 0.7 * 0.099)):
        assert rollout.constants["vasti_optimal_length"] == pytest.approx(optimal)
        assert rollout["vasti_stretch"] == pytest.approx(rollout["vasti_length"] / optimal)
        expected = compute_initial_power(jumper.model_of(rollout), rollout)
        assert rollout["metabolic_power"][0] == pytest.approx(expected)
        assert_starts_at_rest(rollout)


def test_tension_and_metabolic_power_follow_the_peak_force(jumper):
    edit = scale_fields("actuator_gainprm", "actuator_biasprm", index=(slice(None), 2))
    _, edited = jumper.simulate_edit(edit, 1.5, soleus_strength=0.8)
    assert edited["soleus_tension"] == pytest.approx(edited["soleus_force"] / (8160 * 1.5 * 0.8))
    expected = compute_initial_power(jumper.model_of(edited), edited)
    assert edited["metabolic_power"][0] == pytest.approx(expected)


@pytest.mark.parametrize("is_edited_first", [False, True])
def test_weight_and_body_mass_follow_added_mass(jumper, is_edited_first):
    _, edited = jumper.simulate_edit(scale_trunk_mass, 1.5, is_edited_first, load=10)
    added_mass = 0.5 * (46.01 if is_edited_first else 56.01)
    assert edited.constants["body_mass"] == pytest.approx(MASS + added_mass)
    assert edited.constants["weight"] == pytest.approx(9.81 * (MASS + added_mass + 10))
    assert jumper.model_of(edited).body("trunk").mass == pytest.approx(56.01 + added_mass)
    assert_starts_at_rest(edited)


def test_weight_and_flight_height_follow_gravity(jumper):
    _, edited = jumper.simulate_edit(scale_fields("opt.gravity"), 0.5)
    assert edited.constants["weight"] == pytest.approx(0.5 * 9.81 * MASS)
    assert_starts_at_rest(edited)
    channels = {**edited.channels, "com_vz": np.full(len(edited["time"]), 2.0)}
    flight = evo.Rollout(channels, edited.constants, events={"takeoff": 0.005, "fall": np.inf})
    assert jump.flight_height(flight) == pytest.approx(2.0**2 / 9.81)


def test_joint_limits_follow_the_joint_range(jumper):
    _, edited = jumper.simulate_edit(scale_fields("jnt_range"), 0.75)
    assert np.degrees(edited.constants["knee_max"]) == pytest.approx(90)


def test_an_edit_of_the_soles_stiffness_is_kept(jumper):
    first_sole, _ = np.flatnonzero(jumper.model.pair_solref[:, 0] < 0)
    edit = scale_fields("pair_solref", index=(slice(first_sole, first_sole + 2),))
    rollouts = jumper.simulate_edit(edit, 0.5)
    nominal, edited = (0.06 - rollout["heel_z"][0] - rollout["toe_z"][0] for rollout in rollouts)
    assert edited == pytest.approx(2 * nominal, rel=0.01)


def test_the_start_and_the_sketch_follow_a_segments_length(jumper):
    edit = scale_fields("body_pos", index=(jumper.model.body("foot").id,))
    nominal, edited = jumper.simulate_edit(edit, 0.9)
    assert_starts_at_rest(edited)
    assert edited["heel_z"][0] == pytest.approx(nominal["heel_z"][0], abs=2e-4)
    lines = (np.asarray(shape.points) for shape in jumper.sketch(edited) if shape.kind == "line")
    assert min(points[..., 1].min() for points in lines) > -0.01


def test_the_walkers_start_follows_the_tendons_slack_length():
    walker = EditableWalker(duration=0.005)
    nominal, edited = walker.simulate_edit(scale_fields("tendon_lengthspring"), 0.9)
    model = walker.model_of(edited)
    data = mujoco.MjData(model)
    data.qpos = edited.state["qpos"][0]
    mujoco.mj_fwdPosition(model, data)
    assert data.ten_length == pytest.approx(model.tendon_lengthspring[:, 1], abs=2e-4)
    assert edited["soleus_length_r"][0] == pytest.approx(
        nominal["soleus_length_r"][0] - 0.006, abs=1e-6
    )
