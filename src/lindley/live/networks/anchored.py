"""The default network: a gated memory, and anchors that let it zoom in on parts of design space."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lindley.live.arrays import Array, namespace, sigmoid, softmax
from lindley.live.networks.base import (
    Layout,
    Network,
    Plan,
    Weights,
    embed,
    layers,
    plan_layers,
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
    """Reads and writes designs relative to anchors, so the same weights serve at every scale."""

    width: int = 64
    anchors: int = 6
    embedding: int = 24

    def blueprint(self, layout: Layout) -> dict[str, Plan]:
        width, anchors, dimensions = self.width, self.anchors, layout.dimensions
        picked = self.embedding * len(layout.options)
        inputs = width + dimensions + picked + layout.features + 1 + anchors * (dimensions + 2)
        plans = {
            "anchors": Plan((dimensions, anchors), gain=0.7),
            "itinerary": Plan((layout.trials, dimensions), "itinerary", 0.5),
            **plan_layers("update", [inputs, 2 * width, 2 * width + 3 * anchors]),
            **plan_layers("place", [width + picked, width, anchors + dimensions], last_gain=0.1),
        }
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

    def place(self, weights: Weights, memory: Memory, picks: Array) -> tuple[Array, Array]:
        """A soft choice among the anchors, plus a step in that anchor's length scale.

        Part of the step depends on the trial alone, so that trials differ from the start of
        training.
        """
        xp = namespace(memory.summary, picks)
        out = layers(weights, "place", xp.concatenate([memory.summary, *embed(weights, picks)]))
        choice = softmax(3 * out[: self.anchors])
        scale = xp.exp((choice * memory.log_scales).sum())
        step = out[self.anchors :] + row(weights["itinerary"], memory.trial)
        return (choice[None, :] * memory.anchors).sum(1) + scale * step, scale

    def observe(
        self,
        weights: Weights,
        memory: Memory,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Memory:
        """Read the trial as each anchor sees it, then move the anchors and rescale them."""
        xp, (summary, anchors, log_scales, number) = namespace(memory.summary, point), memory
        offset = point[:, None] - anchors
        relative = offset * xp.exp(-log_scales)[None, :]
        spread = 1 + (relative * relative).sum(0)
        direction = relative / xp.sqrt(spread)[None, :]
        trial = [point, *embed(weights, picks), outcome, clock]
        views = [direction.ravel(), 0.5 * xp.log(spread), 0.5 * log_scales]
        out = layers(weights, "update", xp.concatenate([summary, *trial, *views]))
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
