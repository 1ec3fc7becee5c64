"""The default network: a gated memory, and anchors that let it zoom in on parts of design space."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lindley import limits
from lindley.live.arrays import Array, namespace, sigmoid, softmax
from lindley.live.networks.base import (
    Layout,
    Network,
    Offers,
    Plan,
    Weights,
    embed,
    layers,
    plan_layers,
    residual_layers,
    row,
)

_DEEPEST_ZOOM = 6.0  # in log length


class Memory(NamedTuple):
    summary: Array  # (width,)
    anchors: Array  # (dimensions, anchors): points in design space
    log_scales: Array  # (anchors,): each anchor's length scale
    trial: Array


@dataclass(frozen=True)
class Anchored(Network):
    """Reads and writes designs relative to anchors, so the same weights serve at every scale.

    Each head offers a design, so that a policy can leap between designs that lie far apart. A
    *wide* head ignores the anchors, so a policy that has zoomed in can always get out again.
    """

    width: int = 64
    anchors: int = 6
    embedding: int = 24
    heads: int = 1
    hidden: int = 96  # the width of the layers that update the memory
    depth: int = 3  # their number
    wide: int = 0  # how many of the heads, counting from the first

    def __post_init__(self) -> None:
        limits.hold_whole(
            self,
            width=(1, 1024),
            hidden=(1, 1024),
            depth=(1, 16),
            anchors=(1, 64),
            embedding=(1, 1024),
            heads=(1, 64),
            wide=(0, 64),
        )

    @cached_property
    def _anchored(self) -> Array:
        """A column with a one for each head that uses the anchors."""
        return (np.arange(self.heads) >= self.wide).astype("float32")[:, None]

    def blueprint(self, layout: Layout) -> dict[str, Plan]:
        width, anchors, dimensions = self.width, self.anchors, layout.dimensions
        picked = self.embedding * len(layout.options)
        inputs = width + 2 * dimensions + picked + layout.features + 1 + anchors * (dimensions + 2)
        offered = self.heads * (anchors + dimensions + 1)
        plans = {
            "anchors": Plan((dimensions, anchors), gain=0.7),
            "itinerary": Plan((layout.trials, dimensions), "itinerary", 0.5),
            **plan_layers("update", [inputs, *[self.hidden] * self.depth, 2 * width + 3 * anchors]),
            **plan_layers("place", [width + picked, width, offered], last_gain=0.1),
        }
        # The memory starts with spans of a few trials up to the whole horizon, and the heads apart.
        slowness = np.linspace(0, max(0, np.log(layout.trials / 4)), width)
        shut = np.pad(-slowness, (width, 3 * anchors))
        apart = np.tile(np.repeat([0.3, 0.7, 0], [anchors, dimensions, 1]), self.heads)
        plans[f"update.{self.depth}.bias"] = Plan(shut.shape, centre=shut)
        plans["place.1.bias"] = Plan(apart.shape, gain=apart * (self.heads > 1))
        for field, options in enumerate(layout.options):
            plans[f"options.{field}"] = Plan((options, self.embedding), "embedding", 1.0)
            plans |= plan_layers(f"rank.{field}", [width, width, self.embedding], last_gain=0.1)
        return plans

    def start(self, weights: Weights) -> Memory:
        xp = namespace(anchors := weights["anchors"])
        summary, log_scales = xp.zeros(self.width, "float32"), xp.zeros(self.anchors, "float32")
        return Memory(summary, anchors, log_scales, np.int32(0))

    def rank(self, weights: Weights, memory: Memory, field: int) -> Array:
        return layers(weights, f"rank.{field}", memory.summary) @ weights[f"options.{field}"].T

    def offer(self, weights: Weights, memory: Memory, picks: Array) -> Offers:
        """A soft choice among the anchors, plus a step in that anchor's length scale.

        Part of the step depends on the trial alone, so that trials differ from the start of
        training.
        """
        xp = namespace(memory.summary, picks)
        out = layers(weights, "place", xp.concatenate([memory.summary, *embed(weights, picks)]))
        out = out.reshape(self.heads, -1)
        choices = softmax(3 * out[:, : self.anchors].T).T * self._anchored
        scales = xp.exp((choices * memory.log_scales[None, :]).sum(1))
        steps = out[:, self.anchors : -1] + row(weights["itinerary"], memory.trial)[None, :]
        bases = (choices[:, None, :] * memory.anchors[None]).sum(2)
        return Offers(bases + scales[:, None] * steps, scales, 3 * out[:, -1])

    def observe(
        self,
        weights: Weights,
        memory: Memory,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Memory:
        """Read the trial as each anchor sees it, then move the anchors and rescale them.

        A linear model's outcomes act through their product with the point. In many dimensions the
        layers do not find that product themselves, and the policy ends as a fixed design.
        """
        xp, (summary, anchors, log_scales, number) = namespace(memory.summary, point), memory
        offset = point[:, None] - anchors
        trial = [point, *embed(weights, picks), outcome, clock, *view(offset, log_scales)]
        trial.append(point * outcome[0])
        out = residual_layers(weights, "update", xp.concatenate([summary, *trial]))
        candidate, gates = xp.tanh(out[: self.width]), sigmoid(out[self.width :] - 1)
        move, rescale, depth = gates[self.width :].reshape(3, self.anchors)
        return Memory(
            summary + gates[: self.width] * (candidate - summary),
            anchors + move[None, :] * offset,
            log_scales - rescale * (_DEEPEST_ZOOM * depth * depth + log_scales),
            (number + 1) % len(weights["itinerary"]),
        )

    def summary(self, memory: Memory) -> Array:
        parts = [memory.summary, memory.anchors.ravel(), 0.5 * memory.log_scales]
        return namespace(memory.summary).concatenate(parts)


def view(offset: Array, log_scales: Array) -> list[Array]:
    """How anchors see a point, given its offsets from them: direction, distance and zoom."""
    xp = namespace(offset, log_scales)
    relative = offset * xp.exp(-log_scales)[None, :]
    spread = 1 + (relative * relative).sum(0)
    return [(relative / xp.sqrt(spread)[None, :]).ravel(), 0.5 * xp.log(spread), 0.5 * log_scales]
