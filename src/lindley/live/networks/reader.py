"""The network behind an amortised posterior (Foster et al. 2021, appendix B)."""

from dataclasses import dataclass

from lindley import limits
from lindley.live.arrays import Array, namespace, swish
from lindley.live.networks.base import Layout, Plan, Weights, embed, layers, plan_layers


@dataclass(frozen=True)
class Reader:
    """Reads a policy's summary of the history, and a tally of its own.

    The tally is a sum over the trials. It keeps what the policy had no use for.
    """

    width: int = 80
    tally: int = 24
    embedding: int = 8

    def __post_init__(self) -> None:
        limits.hold_whole(self, width=(1, 1024), tally=(1, 1024), embedding=(1, 1024))

    def blueprint(self, layout: Layout, summary: int, outputs: int) -> dict[str, Plan]:
        trial = layout.dimensions + self.embedding * len(layout.options) + layout.features
        inputs = summary + self.tally + 2
        return {
            **{
                f"options.{field}": Plan((options, self.embedding), "embedding", 1.0)
                for field, options in enumerate(layout.options)
            },
            **plan_layers("encode", [trial, 2 * self.tally, self.tally]),
            **plan_layers("read", [inputs, self.width, self.width]),
            **plan_layers("emit", [inputs + self.width, outputs], 0.1),
        }

    def encode(self, weights: Weights, point: Array, picks: Array, outcome: Array) -> Array:
        """One trial's part of the tally."""
        trial = namespace(point, outcome).concatenate([point, *embed(weights, picks), outcome])
        return layers(weights, "encode", trial)

    def read(
        self, weights: Weights, summary: Array, tally: Array, count: Array, trials: int
    ) -> Array:
        """The numbers that describe the posterior after `count` trials."""
        xp = namespace(summary, tally, count)
        clock = xp.asarray([2 * xp.minimum(count / trials, 1) - 1, 2 / (1 + count)], "float32")
        inputs = xp.concatenate([summary, tally * clock[1], clock])
        hidden = layers(weights, "read", inputs, swish)
        return layers(weights, "emit", xp.concatenate([inputs, swish(hidden)]))
