"""What the training loop asks of an objective."""

from abc import ABC, abstractmethod

from jax import Array, random

from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts
from lindley.live.network_policy import NetworkPolicy


class Objective(ABC):
    model: Model

    @abstractmethod
    def surrogate(
        self, policy: NetworkPolicy, key: Array, pool: Array, count: int, blur: Array
    ) -> tuple[Array, Rollouts]:
        """A number whose gradient in the weights points uphill, and the rollouts behind it.

        Args:
            pool: Draws from the prior, as latents.
            count: How many rollouts to simulate.
            blur: The noise that may be added to points, which falls to zero early in a run.
        """

    @property
    @abstractmethod
    def terms(self) -> float:
        """About how many likelihood terms one trial of one rollout costs."""


def some(key: Array, pool: Array, count: int) -> Array:
    return pool[:, random.randint(key, (count,), 0, pool.shape[1])]
