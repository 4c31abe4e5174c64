"""The jumper's body, which hops in place by reflexes."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evo import Rollout, Simulation

from ._anatomy import built_in
from ._cyclic import ControlPeriod, CyclicBody, Duration
from ._gait_events import find_contacts
from ._reflexes import Delay
from ._stepping import Hopping

DROP = 0.05  # m


class Hopper(CyclicBody):
    """It is dropped from just above the floor, in the pose of standing."""

    mjcf = "jumper.xml"
    anatomy = built_in()
    default_controller = Hopping
    fallen = 0.4
    cycle = "hop, from touchdown"

    def __init__(
        self,
        frequency: Annotated[float, Field(ge=1, le=4)] = 2.2,  # Hz
        duration: Duration = 20.0,
        control_period: ControlPeriod = 0.005,
        reflexes: Mapping[str, Any] = {},  # these two are the default controller's
        delay: Delay = 0.005,
    ) -> None:
        super().__init__(duration, control_period, reflexes, delay)
        self.frequency = frequency

    def reset(self, sim: Simulation) -> None:
        super().reset(sim)
        sim.qpos[:, self.model.joint("z").qposadr[0]] += DROP
        sim.constants["target_frequency"] = np.full(sim.nsim, self.frequency)

    def cycle_starts(self, rollout: Rollout) -> NDArray[np.intp]:
        starts, _ = find_contacts(rollout["foot_load"])
        return starts[starts > 0]

    def find_toe_offs(self, rollout: Rollout, side: str) -> NDArray[np.intp]:
        return find_contacts(rollout["foot_load"])[1]
