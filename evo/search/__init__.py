"""Optimizers, curricula and the generation that joins them: the home of DEAP."""
