"""Random design, as a policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lindley.live.arrays import Array, namespace
from lindley.live.fields import Ordered, Real
from lindley.live.outcomes import OutcomeSpace
from lindley.live.policy import Policy, State
from lindley.live.space import DesignSpace


@dataclass(frozen=True, eq=False)
class RandomPolicy(Policy):
    """Uniform over a bounded field, and a standard normal in an unbounded one's coordinates."""

    space: DesignSpace
    outcome_space: OutcomeSpace
    trials: int

    @property
    def noise_size(self) -> int:
        return 2 * self.space.dimensions + sum(len(f.options) for f in self.space.unordered)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        xp, space = namespace(noise), self.space
        counts = [len(field.options) for field in space.unordered]
        first, second, *logits = xp.split(noise, np.cumsum([space.dimensions] * 2 + counts)[:-1])
        picks = xp.asarray([scores.argmax() for scores in logits], "int32")
        return space.design(random_coordinates(space, first, second), picks), logits


def random_coordinates(space: DesignSpace, first: Array, second: Array) -> Array:
    """Random design's coordinates, from two arrays of uniform numbers in their shape."""
    parts = [_draw(field, first[..., where], second[..., where]) for field, where in space.ordered]
    return namespace(first).concatenate([first[..., :0], *parts], -1)


def _draw(field: Ordered, first: Array, second: Array) -> Array:
    xp = namespace(first)
    if not field.bounded:
        normal = xp.sqrt(-2 * xp.log1p(-first)) * xp.cos(2 * math.pi * second)
        starts_at_bound = isinstance(field, Real) and field.log and field.low > 0
        return field.span[0] + abs(normal) if starts_at_bound else normal
    if field.gridded and not field.log:
        return field.coordinate(field.at_rank(xp.floor(first * field.count)))
    low, high = field.span
    return low + (high - low) * first
