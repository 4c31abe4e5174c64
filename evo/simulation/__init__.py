"""Simulating batches of candidates and measuring them: the home of MuJoCo and joblib."""

from importlib import import_module

from evo.simulation.interrupts import uninterrupted

uninterrupted(lambda: import_module("mujoco"))  # it loads GLFW, which runs a helper process
