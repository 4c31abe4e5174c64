"""The distributions that dynamics parameters and task values are drawn from."""

import math
from statistics import NormalDist
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, model_validator

from evo.core.episode import Value

Pair = tuple[StrictFloat, StrictFloat]
KINDS = ("fixed", "uniform", "log_uniform", "normal", "choice", "ramp")


class Table(BaseModel):
    """A table of the experiment file. Unknown keys, NaN and infinity are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Distribution(Table):
    """One of the six kinds. A bare number or word is fixed."""

    fixed: StrictFloat | str | None = None
    uniform: Pair | None = None
    log_uniform: Pair | None = None
    normal: Pair | None = None  # mean and standard deviation
    within: Pair | None = None  # where a normal is truncated
    choice: list[StrictFloat | str] | None = Field(default=None, min_length=1)
    ramp: Pair | None = None  # the values in a phase's first and last generations
    each: StrictBool | None = None  # for a pattern: a draw for each part, and not one for all

    @model_validator(mode="before")
    @classmethod
    def _bare_value(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError(f"say how to draw from it, as in {{ uniform = {value} }}")
        return value if isinstance(value, dict | cls) else {"fixed": value}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(KINDS)}")
        if (self.normal is None) != (self.within is None):
            raise ValueError("write a normal as { normal = [mean, sd], within = [low, high] }")
        if self.each and not (self.span or self.choice):
            raise ValueError("`each` needs something to draw from, such as a uniform")
        if self.span and self.span[0] > self.span[1]:
            raise ValueError(f"the bounds {list(self.span)} are in the wrong order; put low first")
        if self.log_uniform and self.log_uniform[0] <= 0:
            raise ValueError("log_uniform needs bounds above 0")
        if self.normal and self.within:
            if self.normal[1] <= 0:
                raise ValueError("the normal's standard deviation must be above 0")
            if not self.within[0] <= self.normal[0] <= self.within[1]:
                raise ValueError("the normal's mean must lie inside `within`")
        return self

    @property
    def span(self) -> Pair | None:
        """The bounds of a continuous distribution."""
        return self.uniform or self.log_uniform or self.within

    def extremes(self) -> list[Value]:
        """The values that must be admissible for every draw to be."""
        if self.fixed is not None:
            return [self.fixed]
        return list(self.span or self.choice or self.ramp or ())

    def at(self, progress: float) -> Distribution:
        """Itself, or for a ramp its fixed value when this share of the phase has passed."""
        if self.ramp is None:
            return self
        return Distribution(fixed=(1 - progress) * self.ramp[0] + progress * self.ramp[1])

    def quantile(self, share: float) -> Value:
        """The value below which `share` of the draws fall."""
        if self.span is None:
            options = self.extremes()
            return options[min(int(share * len(options)), len(options) - 1)]
        low, high = self.span
        if self.normal:
            normal = NormalDist(*self.normal)
            probability = normal.cdf(low) + share * (normal.cdf(high) - normal.cdf(low))
            value = normal.inv_cdf(min(max(probability, 1e-15), 1 - 1e-15))
        elif self.log_uniform:
            value = low * math.exp(share * math.log(high / low))
        else:
            value = low + share * (high - low)
        return min(max(value, low), high)
