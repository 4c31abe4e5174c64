"""The pusher's controller and gains, on a seven-joint arm with Cartesian impedance."""

import numpy as np

from evo import Flags, Simulation

from ._puck import AT_REST
from .pusher import Pusher

JOINTS_AT_REST = 0.02  # rad/s; the elbow drifts on long after the pad has stopped


class Arm(Pusher):
    """The controller is the pusher's own."""

    mjcf = "arm.xml"

    def is_still(self, sim: Simulation) -> Flags:
        return (np.abs(sim.qvel) < np.repeat([AT_REST, JOINTS_AT_REST], [6, 7])).all(axis=1)
