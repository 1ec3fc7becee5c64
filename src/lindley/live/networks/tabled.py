"""A table of the model's chances, on which each trial's best design is found by brute force."""

from dataclasses import dataclass

import numpy as np

from lindley import limits
from lindley.live.arrays import Array, namespace, softmax
from lindley.live.networks.base import Layout, Network, Offers, Plan, Weights, row

_LEAST = 1e-6  # of a chance, so that no outcome rules every hypothesis out


@dataclass(frozen=True)
class Tabled(Network):
    """The memory is the log weight of each *hypothesis*, a theta from the prior.

    It shows only *landmarks*, the points for which it knows every outcome's chance.
    """

    landmarks: int
    hypotheses: int
    outcomes: int

    def __post_init__(self) -> None:
        limits.hold_whole(self, landmarks=(1, 4096), hypotheses=(1, 4096), outcomes=(1, 64))

    def blueprint(self, layout: Layout) -> dict[str, Plan]:
        if layout.options:
            raise ValueError("a table has no unordered fields")
        return {
            "points": Plan((self.landmarks, layout.dimensions)),
            "fading": Plan((self.landmarks,)),
            "outcomes": Plan((self.outcomes, layout.features)),
            "chances": Plan((self.landmarks, self.outcomes, self.hypotheses)),
            "entropies": Plan((self.landmarks, self.hypotheses)),
        }

    def start(self, weights: Weights) -> Array:
        return np.zeros(self.hypotheses, "float32")

    def offer(self, weights: Weights, memory: Array, picks: Array) -> Offers:
        """The landmark with the highest expected gain."""
        belief = softmax(memory)
        expected = weights["chances"].reshape(-1, self.hypotheses) @ belief
        gains = entropy(expected.reshape(self.landmarks, -1)) - weights["entropies"] @ belief
        return Offers.sole(row(weights["points"], gains.argmax()), 1.0)

    def observe(
        self,
        weights: Weights,
        memory: Array,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Array:
        """Bayes' rule at the nearest landmark. A trial that lies away from it counts for less."""
        landmark, square = _nearest(weights["points"], point)
        chances = row(weights["chances"], landmark)[_nearest(weights["outcomes"], outcome)[0]]
        return memory + _log(chances) / (1 + square * abs(row(weights["fading"], landmark)))

    def summary(self, memory: Array) -> Array:
        return 4 * namespace(memory).sqrt(softmax(memory))


def entropy(chances: Array) -> Array:
    """Over the second axis."""
    return -(chances * _log(chances)).sum(1)


def _nearest(rows: Array, vector: Array) -> tuple[Array, Array]:
    """The number of the nearest row, and the square of its distance."""
    squares = ((rows - vector[None, :]) ** 2).sum(1)
    return squares.argmin(), squares.min()


def _log(chances: Array) -> Array:
    xp = namespace(chances)
    return xp.log(xp.maximum(chances, _LEAST))
