"""Feedback: a small neural network, with one hidden layer of tanh units."""

from typing import Annotated

import numpy as np
from pydantic import Field

from evo import Array, Columns, Gene, Memory, Plant

from ._levels import Feedback, Positive, Ranges, gene_table, get_gene_names, layer

SPREAD = 0.05  # of the first weights around zero; drawn uniformly, they would saturate every unit


class Network(Feedback):
    """The genes are hiddenN_bias and hiddenN_INPUT, then CONTROL_bias and CONTROL_hiddenN."""

    def __init__(
        self,
        plant: Plant,
        hidden: Annotated[int, Field(ge=1, le=256)] = 8,
        inputs: list[str] | None = None,
        input_ranges: Ranges | None = None,
        gain_limit: Positive = 5.0,
        centre: bool = False,
        reach: Positive = 1.0,
        input_limits: Ranges | None = None,
    ) -> None:
        super().__init__(plant, centre, reach, inputs, input_ranges or {}, input_limits or {})
        self.hidden = [f"hidden{unit}" for unit in range(hidden)]
        self.genes = [
            Gene(name, -gain_limit, gain_limit, spread=SPREAD)
            for units, sources in ((self.hidden, self.inputs), (self.controls, self.hidden))
            for name in get_gene_names(units, ["bias", *sources])
        ]

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        if "first" not in memory:
            memory["first"] = gene_table(params, self.hidden, ["bias", *self.inputs])
            memory["second"] = gene_table(params, self.controls, ["bias", *self.hidden])
        hidden = np.tanh(layer(memory["first"], self.read(seen)))
        return self.to_controls(layer(memory["second"], hidden.T))
