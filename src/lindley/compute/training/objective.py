"""What the training loop asks of an objective."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from jax import Array, random

from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts
from lindley.live.network_policy import NetworkPolicy


class Stage(NamedTuple):
    """How far a run has come."""

    age: Array | float  # of the weights, in units of a few hundred steps
    rate: Array | float  # the share of the peak learning rate


class Objective(ABC):
    model: Model

    @abstractmethod
    def surrogate(
        self, policy: NetworkPolicy, key: Array, pool: Array, count: int, stage: Stage
    ) -> tuple[Array, Rollouts]:
        """A number whose gradient in the weights points uphill, and the rollouts behind it.

        Args:
            pool: Draws from the prior, as latents.
            count: How many rollouts to simulate.
        """

    @property
    @abstractmethod
    def terms(self) -> float:
        """About how many likelihood terms one trial of one rollout costs."""


def some(key: Array, pool: Array, count: int) -> Array:
    return pool[:, random.randint(key, (count,), 0, pool.shape[1])]
