"""A fixed design: one trained design for each trial, whatever the outcomes."""

from dataclasses import dataclass

import numpy as np

from lindley.live.arrays import Array
from lindley.live.networks.base import Layout, Network, Offers, Plan, Weights, row


@dataclass(frozen=True)
class Fixed(Network):
    """The memory is the trial's number. Past the horizon, the list starts again."""

    adaptive = False

    def blueprint(self, layout: Layout) -> dict[str, Plan]:
        plans = {"points": Plan((layout.trials, layout.dimensions), gain=0.7)}
        for field, options in enumerate(layout.options):
            plans[f"logits.{field}"] = Plan((layout.trials, options), gain=0.1)
        return plans

    def start(self, weights: Weights) -> Array:
        return np.int32(0)

    def rank(self, weights: Weights, memory: Array, field: int) -> Array:
        return row(weights[f"logits.{field}"], memory)

    def offer(self, weights: Weights, memory: Array, picks: Array) -> Offers:
        return Offers.sole(row(weights["points"], memory), 0.5)

    def observe(
        self,
        weights: Weights,
        memory: Array,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Array:
        return (memory + 1) % len(weights["points"])

    def summary(self, memory: Array) -> Array:
        return np.zeros(0, "float32")
