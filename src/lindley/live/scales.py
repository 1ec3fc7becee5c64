"""Scales put designs and outcomes into the units that a network works in, of order one."""

import math
from dataclasses import dataclass

import numpy as np

from lindley.live.arrays import Array, namespace
from lindley.live.outcomes import OutcomeSpace
from lindley.live.space import DesignSpace

_EDGE = 1e-7  # how near a warp goes to a bound, as a share of the range
_MOST_LABELS = 64
_FARTHEST = 1e6  # of a point, so that no square of it overflows


@dataclass(frozen=True, eq=False)
class Scales:
    """Typical sizes, found from the model: of informative coordinates, and of warped outcomes.

    A *point* is a design's coordinates in these units.
    """

    design_centre: Array
    design_spread: Array
    outcome_centre: Array
    outcome_spread: Array
    outcome_noise: Array

    def point(self, coordinates: Array) -> Array:
        xp, point = namespace(coordinates), (coordinates - self.design_centre) / self.design_spread
        return xp.minimum(xp.maximum(point, -_FARTHEST), _FARTHEST).astype("float32")

    def read(self, space: DesignSpace, design: Array) -> Array:
        return self.point(space.coordinates(design))

    def coordinates(self, point: Array) -> Array:
        return self.design_centre + self.design_spread * point

    def features(self, space: OutcomeSpace, outcome: Array) -> Array:
        """What a network reads of one outcome: a coarse view, and a fine one or its label."""
        xp = namespace(outcome)
        if space.binary:
            return (2 * outcome - 1).astype("float32")
        offset = warp(space, outcome) - self.outcome_centre
        coarse = 4 * xp.arcsinh(offset / (6 * self.outcome_spread))
        if labels := _labels(space):
            fine = (outcome[:, None] == space.low + np.arange(labels)[None, :]).ravel()
        else:
            gain = np.arcsinh(2 * self.outcome_spread / self.outcome_noise)
            fine = xp.arcsinh(offset / self.outcome_noise) / gain
        return xp.concatenate([coarse, fine]).astype("float32")


def feature_count(space: OutcomeSpace) -> int:
    return space.size * (1 if space.binary else 1 + (_labels(space) or 1))


def warp(space: OutcomeSpace, outcome: Array) -> Array:
    """Stretch outcomes near the bounds of their space, so that noise is more even."""
    xp, low, high = namespace(outcome), space.low, space.high
    if space.clipped:
        return outcome
    if math.isfinite(low) and math.isfinite(high):
        edge = 1.0 if space.discrete else _EDGE * (high - low)
        above, below = xp.maximum(outcome - low, 0), xp.maximum(high - outcome, 0)
        return xp.log(above + edge) - xp.log(below + edge)
    if math.isfinite(low):
        return xp.log(xp.maximum(outcome - low, 0) + (1.0 if space.discrete else 1e-30))
    return outcome


def _labels(space: OutcomeSpace) -> int:
    count = space.high - space.low + 1
    return int(count) if space.labels and count <= _MOST_LABELS else 0
