"""What every network provides, and the layers that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from lindley.live.arrays import Array, namespace, relu, swish

Weights: TypeAlias = dict[str, Array]

CLOSED = -1e9
"""The logit of an offer or an option that must not be taken."""


class Layout(NamedTuple):
    """The sizes that a model sets."""

    dimensions: int  # of a point
    options: tuple[int, ...]  # of each unordered field
    features: int  # of an outcome
    trials: int


class Plan(NamedTuple):
    """The shape of one array of weights, and how training should start it."""

    shape: tuple[int, ...]
    role: Literal["matrix", "free", "embedding", "itinerary"] = "free"
    gain: Array | float = 0.0
    centre: Array | float = 0.0


class Offers(NamedTuple):
    """The point that each of a network's heads would show next. The highest logit wins."""

    points: Array  # (heads, dimensions)
    scales: Array  # (heads,): the length scale of each point's neighbourhood
    logits: Array  # (heads,)

    @classmethod
    def sole(cls, point: Array, scale: float) -> "Offers":
        return cls(point[None], np.array([scale], "float32"), np.zeros(1, "float32"))


class Network(ABC):
    """A network holds sizes only. Its methods are pure functions of weights and one memory."""

    adaptive = True
    heads = 1
    wide = 0

    @abstractmethod
    def blueprint(self, layout: Layout) -> dict[str, Plan]: ...

    @abstractmethod
    def start(self, weights: Weights) -> Any:
        """The memory of an empty history."""

    def rank(self, weights: Weights, memory: Any, field: int) -> Array:
        """The logits of an unordered field's options."""
        raise NotImplementedError(f"{type(self).__name__} networks have no unordered fields.")

    @abstractmethod
    def offer(self, weights: Weights, memory: Any, picks: Array) -> Offers:
        """The next points that might go with some picks."""

    def place(self, weights: Weights, memory: Any, picks: Array) -> Array:
        """The best of those points."""
        points, _, logits = self.offer(weights, memory, picks)
        return row(points, logits.argmax()) if self.heads > 1 else points[0]

    @abstractmethod
    def observe(
        self,
        weights: Weights,
        memory: Any,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Any:
        """The memory after one more trial. `clock` runs from -1 to 1 over the horizon."""

    @abstractmethod
    def summary(self, memory: Any) -> Array:
        """What the memory holds of the history, as one vector."""


def plan_layers(name: str, sizes: Sequence[int], last_gain: float = 1.0) -> dict[str, Plan]:
    plans = {}
    for i, (inputs, outputs) in enumerate(pairwise(sizes)):
        gain = last_gain if i == len(sizes) - 2 else 1.0
        matrix, bias = _names(name, i)
        plans[matrix] = Plan((inputs, outputs), "matrix", gain / inputs**0.5)
        plans[bias] = Plan((outputs,))
    return plans


def layers(
    weights: Weights, name: str, x: Array, activation: Callable[[Array], Array] = relu
) -> Array:
    """Run the stack that `plan_layers` made. The last layer has no activation."""
    for i, (matrix, bias) in enumerate(_stack(weights, name)):
        x = (activation(x) if i else x) @ matrix + bias
    return x


def residual_layers(weights: Weights, name: str, x: Array) -> Array:
    """Run a stack whose inner layers add to their input. The last gets a normalised one."""
    first, *inner, last = _stack(weights, name)
    x = x @ first[0] + first[1]
    for matrix, bias in inner:
        x = x + swish(x) @ matrix + bias
    x = swish(x)
    return (x / namespace(x).sqrt((x * x).sum() / len(x) + 1e-3)) @ last[0] + last[1]


def _stack(weights: Weights, name: str) -> Iterator[tuple[Array, Array]]:
    i = 0
    while (names := _names(name, i))[0] in weights:
        yield weights[names[0]], weights[names[1]]
        i += 1


@cache
def _names(stack: str, layer: int) -> tuple[str, str]:
    return f"{stack}.{layer}.matrix", f"{stack}.{layer}.bias"


def row(table: Array, index: Array) -> Array:
    return namespace(table, index).asarray(table)[index]


def embed(weights: Weights, picks: Array) -> list[Array]:
    return [row(weights[f"options.{field}"], picks[field]) for field in range(len(picks))]
