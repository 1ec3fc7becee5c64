"""The cap on repeats: move a design that has been used up to the nearest one that has not."""

import itertools
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from lindley.live.arrays import Array, namespace
from lindley.live.fields import Ordered
from lindley.live.space import DesignSpace


def used_up(space: DesignSpace, designs: Array, shown: Array) -> Array:
    """Which of `designs` (n, size) have met the cap in `shown` (trials, size; NaN if to come)."""
    same = True
    for i in space.counted:
        field, ours, theirs = space.columns[i], designs[:, i], shown[:, i]
        if isinstance(field, Ordered):
            ours, theirs = field.rank(ours), field.rank(theirs)
        same = same & (abs(ours[:, None] - theirs[None, :]) < 0.5)
    return namespace(designs, shown).sum(same, 1) >= space.max_repeats


def nearest_allowed(
    space: DesignSpace, design: Array, logits: Sequence[Array], shown: Array
) -> Array:
    """The design itself, or the best near it that is under the cap.

    The search covers a box that holds more designs than the experiment can use up. A design costs
    its squared distance in grid steps, less the logits of its picks.
    """
    xp, widths = namespace(design, shown), _box(space, len(shown))
    places = _places(tuple(widths))
    columns = [xp.broadcast_to(value, places.shape[1:]) for value in design]
    cost = 0.0
    for i, width, place in zip(space.counted, widths, places, strict=True):
        field = space.columns[i]
        if isinstance(field, Ordered):
            (least, most), rank = field.ranks, field.rank(design[i]).round()
            ranks = xp.clip(rank - width // 2, least, most - width + 1) + place
            columns[i], cost = field.at_rank(ranks), cost + (ranks - rank) ** 2
        else:
            scores = logits[i - space.dimensions]
            picks = (-scores).argsort()[place]
            columns[i], cost = picks.astype(design.dtype), cost - scores[picks]
    designs = xp.stack(columns, 1)
    return designs[xp.where(used_up(space, designs, shown), xp.inf, cost).argmin()]


def record(shown: Array, trial: Array, design: Array) -> Array:
    """`shown` with a design written into the row of its trial."""
    xp = namespace(shown, trial, design)
    return xp.where((xp.arange(len(shown)) == trial)[:, None], design[None, :], shown)


@cache
def _places(widths: tuple[int, ...]) -> Array:
    return np.array(list(itertools.product(*map(range, widths))), "int32").T


def _box(space: DesignSpace, trials: int) -> list[int]:
    counts = [space.columns[i].count for i in space.counted]
    widths = [1] * len(counts)
    needed = min(math.ceil(trials / (space.max_repeats or trials)), math.prod(counts))
    while math.prod(widths) < needed:
        narrowest = min((w, i) for i, w in enumerate(widths) if w < counts[i])[1]
        widths[narrowest] += 1
    return widths
