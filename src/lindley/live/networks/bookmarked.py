"""Anchors with a bookmark, so that a policy can leave a place that it has zoomed in on, and return.

Slopes do not teach a network to keep such a place: it must be held exactly, for many trials, before
it pays at all. So the whole memory is put aside, and later taken up again.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lindley.live.arrays import Array, either, namespace
from lindley.live.networks.anchored import Anchored, Memory, view
from lindley.live.networks.base import CLOSED, Layout, Offers, Plan, Weights, layers, plan_layers

FINE = 0.08
"""The length scale below which a policy has zoomed in."""
_APART = 10.0  # the distance, in the bookmark's length scale, at which another place begins


class Bookmark(NamedTuple):
    memory: Memory
    point: Array  # what the last head offered from that memory
    scale: Array
    promise: Array  # that memory's share in the logit of a return


@dataclass(frozen=True)
class Bookmarked(Anchored):
    """The memory is a pair: the present one, and a bookmark, whose point is one more offer.

    Leaving a fine scale by a wide head sets the bookmark, and starts the anchors afresh. Showing
    the bookmark's point swaps the two memories.
    """

    def blueprint(self, layout: Layout) -> dict[str, Plan]:
        seeing = layout._replace(features=layout.features + layout.dimensions + 2)
        returns = plan_layers("return", [self.width, self.embedding, 2], last_gain=0.1)
        return super().blueprint(seeing) | returns

    def start(self, weights: Weights) -> Any:
        present, origin = super().start(weights), np.zeros(len(weights["anchors"]), "float32")
        return present, Bookmark(present, origin, np.float32(1), np.float32(0))

    def rank(self, weights: Weights, memory: Any, field: int) -> Array:
        return super().rank(weights, memory[0], field)

    def offer(self, weights: Weights, memory: Any, picks: Array) -> Offers:
        present, mark = memory
        return self._prospects(weights, present, mark, picks)[0]

    def observe(
        self,
        weights: Weights,
        memory: Any,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Any:
        """A move counts only if it was both meant and made, since a lab may show any design."""
        xp, (present, mark) = namespace(memory[0].summary, point), memory
        offers, here = self._prospects(weights, present, mark, picks)
        meant = offers.logits.argmax()
        back = (meant == self.heads) & ~_apart(point, mark)
        worth = (here.scale < FINE) & ((here.scale < mark.scale) | ~_apart(here.point, mark))
        leaving = (meant < self.wide) & _apart(point, here) & worth
        afresh = present._replace(
            anchors=xp.zeros_like(present.anchors) + point[:, None],
            log_scales=xp.zeros_like(present.log_scales),
        )
        present = either(leaving, afresh, present)
        present = either(back, mark.memory._replace(trial=present.trial), present)
        mark = either(back | leaving, here, mark)
        seen = view((point - mark.point)[:, None], xp.log(mark.scale)[None])
        outcome = xp.concatenate([outcome, *seen])
        return super().observe(weights, present, point, picks, outcome, clock), mark

    def summary(self, memory: Any) -> Array:
        present, mark = memory
        xp = namespace(present.summary)
        return xp.concatenate(
            [super().summary(present), mark.point, 0.5 * xp.log(mark.scale)[None]]
        )

    def _prospects(
        self, weights: Weights, present: Memory, mark: Bookmark, picks: Array
    ) -> tuple[Offers, Bookmark]:
        """The offers, and a bookmark of the present.

        A return is open only between two fine places. Any sooner, it would undo a search.
        """
        xp, heads = namespace(present.summary, picks), super().offer(weights, present, picks)
        unrest, promise = 3 * layers(weights, "return", present.summary)
        here = Bookmark(present, heads.points[-1], heads.scales[-1], promise)
        ready = (here.scale < FINE) & (mark.scale < FINE) & _apart(here.point, mark)
        more = mark.point, mark.scale, either(ready, unrest + mark.promise, np.float32(CLOSED))
        joined = (xp.concatenate([own, one[None]]) for own, one in zip(heads, more, strict=True))
        return Offers(*joined), here


def _apart(point: Array, mark: Bookmark) -> Array:
    return ((point - mark.point) ** 2).sum() > (_APART * mark.scale) ** 2
