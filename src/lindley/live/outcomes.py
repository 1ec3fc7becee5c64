"""An outcome space: what a trial can return."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lindley.errors import SessionError
from lindley.live.arrays import Array

_ROUNDING = 1e-6  # relative: a continuous outcome this near to a bound counts as on it


@dataclass(frozen=True)
class OutcomeSpace:
    """Outcomes of one shape, from `low` to `high`. Inside the library each is a float vector.

    Args:
        discrete: Only whole numbers occur.
        labels: The whole numbers stand for categories, so that their size means little.
        clipped: Outcomes pile up on the bounds.
    """

    shape: tuple[int, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    discrete: bool = False
    labels: bool = False
    clipped: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def binary(self) -> bool:
        return self.discrete and (self.low, self.high) == (0, 1)

    def covers(self, other: "OutcomeSpace") -> bool:
        """Whether every outcome of another space lies in this one."""
        inside = self.low <= other.low and other.high <= self.high
        return self.shape == other.shape and inside and self.discrete <= other.discrete

    def __str__(self) -> str:
        kind = "whole number" if self.discrete else "finite number"
        if self.binary:
            one = "0 or 1"
        elif math.isfinite(self.low) and math.isfinite(self.high):
            one = f"a {kind} from {self.low:.7g} to {self.high:.7g}"
        elif math.isfinite(self.low):
            one = f"a {kind}, at least {self.low:.7g}"
        else:
            one = f"a {kind}" + f", at most {self.high:.7g}" * math.isfinite(self.high)
        return f"an array of shape {self.shape}, each entry {one}" if self.shape else one

    def _allows(self, x: float) -> bool:
        if self.discrete:
            return x.is_integer() and self.low <= x <= self.high
        slack = _ROUNDING * abs(x)
        return math.isfinite(x) and self.low - slack <= x <= self.high + slack

    def from_python(self, outcome: Any) -> Array:
        try:
            floats = np.asarray(outcome)
        except ValueError:
            floats = np.asarray(None)
        if floats.dtype.kind in "biuf" and floats.shape == self.shape:
            floats = floats.astype(float).ravel()
            if all(map(self._allows, floats.tolist())):
                return floats
        raise SessionError(
            f"The outcome must be {self}, not {outcome!r:.80}. Nothing was recorded. If the trial "
            "gave no response, call discard()."
        )

    def to_python(self, floats: Array) -> Any:
        return floats.astype(int if self.discrete else float).reshape(self.shape).tolist()
