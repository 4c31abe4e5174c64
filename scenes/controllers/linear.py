"""Feedback: each control is a bias plus a weighted sum of the inputs."""

from evo import Array, Columns, Gene, Memory, Plant

from ._levels import Feedback, Positive, Ranges, gene_table, get_gene_names, layer


class Linear(Feedback):
    """The genes are CONTROL_bias, and CONTROL_INPUT for each input."""

    def __init__(
        self,
        plant: Plant,
        inputs: list[str] | None = None,
        input_ranges: Ranges | None = None,
        gain_limit: Positive = 5.0,
        centre: bool = False,
        reach: Positive = 1.0,
        input_limits: Ranges | None = None,
    ) -> None:
        super().__init__(plant, centre, reach, inputs, input_ranges or {}, input_limits or {})
        names = get_gene_names(self.controls, ["bias", *self.inputs])
        limits = [1.0, *[gain_limit] * len(self.inputs)] * len(self.controls)
        self.genes = [Gene(name, -limit, limit) for name, limit in zip(names, limits, strict=True)]

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        if "gains" not in memory:
            memory["gains"] = gene_table(params, self.controls, ["bias", *self.inputs])
        return self.to_controls(layer(memory["gains"], self.read(seen)))
