"""Two identical pucks pass behind a wall; keep track of the right one and push it to a goal."""

import numpy as np

from evo import Array, Chart, Columns, Curve, Flags, Gene, Memory, Rollout, Shape, Simulation

from . import _pushing
from ._plane import Points, columns, pairs, point
from ._puck import PAD_RADIUS, PUCK_RADIUS
from .pusher import Pusher

PUCKS = ("puck", "twin")  # the first is the one to deliver
START_X, END_X = -0.1, 0.36  # m
WALL = (0.08, 0.2)  # m; a puck between these x is unseen
CARRIED_UNTIL = 2.6  # s; until then a conveyor moves the pucks, and the tool waits
NOISE = 0.002  # m in each detection
LOST = 0.05  # below this belief, the track jumps to whatever is nearest
TRACKER_GENES = [
    Gene("correction", 0.1, 1.0),  # share of a match's surprise that is believed
    Gene("prediction", 0.0, 1.0),  # share of it that goes into the velocity
    Gene("gate", 0.005, 0.2, "m", log=True),  # for a match; it widens as belief fades
    Gene("fade", 0.1, 20.0, "1/s", log=True),  # of belief in a puck that is not seen
]


class Occlusion(Pusher):
    """The controller is shown where its puck starts. After that, detections have no labels."""

    mjcf = "occlusion.xml"
    duration = CARRIED_UNTIL + 4.0

    def __init__(self, memory: bool = True) -> None:
        self.memory = memory
        self.genes = [*_pushing.GENES, *(TRACKER_GENES if memory else [])]

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        """Their paths cross behind the wall in half the episodes. One sets off after the other."""
        side, crossing, first = rng.choice([-1, 1], 3)
        task = {"speed": rng.uniform(0.25, 0.33), "noise_seed": float(rng.integers(2**32))}
        for name, sign in zip(PUCKS, (1, -1), strict=True):
            task[f"{name}_from"] = sign * side * rng.uniform(0.08, 0.11)
            task[f"{name}_to"] = sign * side * crossing * rng.uniform(0.08, 0.11)
            task[f"{name}_delay"] = 0.6 * (sign == first)
        return task | {"goal_x": rng.uniform(0.48, 0.54), "goal_y": rng.uniform(-0.05, 0.05)}

    def randomize(self, sim: Simulation) -> None:
        super().randomize(sim)
        sim.set_mass("twin", sim.dynamics["mass"])

    def reset(self, sim: Simulation) -> None:
        for name in PUCKS:
            sim.joint(name).qpos[:, :2] = pairs(START_X + 1j * sim.task[f"{name}_from"])
        sim.mocap_pos[:, 0, :2] = pairs(point(sim.task, "goal"))
        ticks = round(sim.duration / self.control_period) + 1
        streams = [np.random.default_rng(int(seed)) for seed in sim.task["noise_seed"]]
        sim.task["noise"] = np.array([rng.standard_normal((ticks, 5)) for rng in streams])

    def _places(self, sim: Simulation) -> Points:
        return np.array([sim.joint(name).qpos[:, :2] @ (1, 1j) for name in PUCKS])

    def observe(self, sim: Simulation) -> Columns:
        """Two detections in random order, each with whether it is there at all."""
        noise = sim.task["noise"][:, round(sim.time.max() / self.control_period)].T
        places = self._places(sim)
        places = np.where(noise[4] > 0, places, places[::-1])
        visible = (places.real < WALL[0]) | (places.real > WALL[1])
        detections = visible * (places + NOISE * (noise[:2] + 1j * noise[2:4]))
        full = super().observe(sim)
        return {
            **{name: full[name] for name in ("tool_x", "tool_y", "goal_x", "goal_y")},
            **columns("cue", START_X + 1j * sim.task["puck_from"]),
            **columns("first", detections[0]),
            **columns("second", detections[1]),
            "first_visible": visible[0],
            "second_visible": visible[1],
        }

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        tool, goal = point(seen, "tool"), point(seen, "goal")
        if self.memory:
            _track(params, seen, memory, self.control_period)
        else:
            memory["track"] = _nearest(seen, goal.real + 1j * seen["cue_y"])[0]
        if seen["time"][0] < CARRIED_UNTIL:
            memory["resting"] = memory["done"] = np.zeros(len(tool), bool)
            return pairs(tool)
        thing = np.where(memory["done"], goal, memory["track"])  # noise must not wake it again
        target = _pushing.push(params, memory, tool, thing, goal, PUCK_RADIUS + PAD_RADIUS)
        memory["done"] = memory["resting"]
        return pairs(target)

    def actuate(self, sim: Simulation, action: Array) -> None:
        super().actuate(sim, action)
        now = sim.time.max()
        if now < CARRIED_UNTIL - self.control_period / 2:
            for name in PUCKS:  # the conveyor
                start = START_X + 1j * sim.task[f"{name}_from"]
                path = END_X + 1j * sim.task[f"{name}_to"] - start
                travelled = (now - sim.task[f"{name}_delay"]) * sim.task["speed"] / np.abs(path)
                sim.joint(name).qpos[:, :2] = pairs(start + np.clip(travelled, 0, 1) * path)

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        truth = Pusher.observe(self, sim) | columns("twin", self._places(sim)[1])
        return truth | seen | columns("track", memory.get("track", point(seen, "cue")))

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        return memory["done"] & self.is_still(sim)

    def sketch(self, rollout: Rollout) -> list[Shape]:
        twin, track = (pairs(point(rollout, name))[:, None] for name in ("twin", "track"))
        wall = [(WALL[0], -0.17), (WALL[1], -0.17), (WALL[1], 0.17), (WALL[0], 0.17)]
        return [
            Shape("disc", twin, "light", PUCK_RADIUS, label="the other puck"),
            Shape("disc", twin, "grey", 0.003, trail=True),
            *super().sketch(rollout),
            Shape("polygon", wall, "grey", label="what hides them"),
            Shape("ring", track, "red", 0.015, label="where it believes its puck is"),
        ]

    def charts(self, rollout: Rollout) -> list[Chart]:
        errors = [
            Curve(
                f"from the {name}",
                rollout["time"],
                np.abs(point(rollout, "track") - point(rollout, name)),
            )
            for name in PUCKS
        ]
        return [super().charts(rollout)[0], Chart("The track's distance (m)", errors)]


def _nearest(seen: Columns, guess: Points) -> tuple[Points, Array]:
    """The detection nearest to a guess and its distance, which is infinite if there is none."""
    first, second = point(seen, "first"), point(seen, "second")
    to_first = np.where(seen["first_visible"], np.abs(first - guess), np.inf)
    to_second = np.where(seen["second_visible"], np.abs(second - guess), np.inf)
    distance = np.minimum(to_first, to_second)
    return np.where(
        np.isinf(distance), guess, np.where(to_first <= to_second, first, second)
    ), distance


def _track(params: Columns, seen: Columns, memory: Memory, period: float) -> None:
    """Predict, match and correct: an alpha-beta filter with a belief that fades."""
    velocity, belief = memory.get("velocity", 0j), memory.get("belief", 1.0)
    predicted = memory.get("track", point(seen, "cue")) + velocity * period
    detection, distance = _nearest(seen, predicted)
    lost = (belief < LOST) & np.isfinite(distance)
    matched = distance * belief < params["gate"]
    surprise = matched * (detection - predicted)
    memory["track"] = np.where(lost, detection, predicted + params["correction"] * surprise)
    memory["velocity"] = ~lost * (velocity + params["prediction"] * surprise / period)
    memory["belief"] = np.where(matched | lost, 1.0, belief * np.exp(-params["fade"] * period))
