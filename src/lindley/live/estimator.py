"""Instant estimates: each parameter's posterior, as a network reads it from a policy's state.

A parameter's *normal score* is its place under the prior, as a standard normal. The posterior of
each score is a mixture of logistics. A table of the prior's quantiles turns scores back into
values, so no constraint, and no code of the model's, is needed.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lindley.estimate import Estimate
from lindley.live.arrays import Array, sigmoid, softmax
from lindley.live.networks.base import Weights
from lindley.live.networks.reader import Reader

SCORES = np.linspace(-6, 6, 49)
COMPONENTS = 4
# Training meets too few participants beyond this score to learn from, so doubt is added there.
_FAMILIAR, _DOUBT = 3.0, 0.35
_NODES = np.linspace(-10, 10, 161)  # of the trapezium rule, under a standard logistic
_MASSES = softmax(-2 * np.log(np.cosh(_NODES / 2)))


class Parameter(NamedTuple):
    shape: tuple[int, ...]
    whole: bool  # its table then holds values with uniform noise of up to a half added


@dataclass(frozen=True, eq=False)
class Estimator:
    reader: Reader
    weights: Weights
    parameters: dict[str, Parameter]
    quantiles: Array
    """Each number of a theta at each of the `SCORES`."""

    @property
    def outputs(self) -> int:
        return 3 * COMPONENTS * len(self.quantiles)

    def estimate(self, outputs: Array) -> Estimate:
        return _Mixtures(self, *mixtures(outputs.astype(float)))

    def values(self, scores: Array) -> Array:
        """Both arrays have a theta's numbers on their last axis."""
        pairs = zip(np.moveaxis(scores, -1, 0), self.quantiles, strict=True)
        values = np.stack([np.interp(own, SCORES, table) for own, table in pairs], -1)
        return np.where(self.whole, np.floor(values + 0.5), values)

    @property
    def whole(self) -> list[bool]:
        return [p.whole for p in self.parameters.values() for _ in range(math.prod(p.shape))]

    def named(self, numbers: Array) -> dict[str, Any]:
        named, start = {}, 0
        for name, (shape, _) in self.parameters.items():
            own = numbers[start : (start := start + math.prod(shape))]
            named[name] = own.reshape(shape) if shape else float(own[0])
        return named


def mixtures(outputs: Array) -> tuple[Array, Array, Array]:
    """The logits, centres and log scales in a reader's outputs: each (components, numbers)."""
    logits, centres, log_scales = outputs.reshape(3, COMPONENTS, -1)
    return logits, centres, log_scales_of(log_scales)


def log_scales_of(outputs: Array) -> Array:
    """Outputs of zero give a logistic about as wide as the prior."""
    return (2 * outputs - 0.7).clip(-12, 2)


class _Mixtures(Estimate):
    def __init__(
        self, estimator: Estimator, logits: Array, centres: Array, log_scales: Array
    ) -> None:
        self._estimator, self._shares = estimator, softmax(logits)
        self._centres = centres.clip(SCORES[0], SCORES[-1])
        self._scales = np.exp(log_scales) + _DOUBT * np.maximum(abs(self._centres) - _FAMILIAR, 0)
        values = estimator.values(self._centres + self._scales * _NODES[:, None, None])
        masses = self._shares * _MASSES[:, None, None]
        mean = (masses * values).sum((0, 1))
        variance = (masses * (values - mean) ** 2).sum((0, 1))
        self.mean, self.sd = estimator.named(mean), estimator.named(np.sqrt(variance))

    def _quantile(self, share: float) -> dict[str, Any]:
        scores, step = np.zeros(self._centres.shape[1]), SCORES[-1]
        for _ in range(32):
            below = (self._shares * sigmoid((scores - self._centres) / self._scales)).sum(0)
            scores += np.where(below < share, step := step / 2, -step)
        return self._estimator.named(self._estimator.values(scores))
