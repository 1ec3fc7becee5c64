"""What the estimators share."""

from abc import ABC, abstractmethod
from functools import partial
from typing import TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random

from lindley.compute.model import Model
from lindley.compute.particles import Particles, tamed
from lindley.compute.simulate import Rollouts
from lindley.live.policy import Policy

Free: TypeAlias = tuple[bool, ...] | None
"""The elements of a latent to integrate over, with the rest held at the truth. None means all."""

Count: TypeAlias = Array | int | None
"""How many of the first trials to use. None means all."""


class Estimator(ABC):
    name: str
    samples: int

    def fitted(self, policy: Policy, model: Model, trials: int, key: Array) -> "Estimator":
        """The estimator, once it has learnt whatever it needs from rollouts of its own."""
        return self

    def bracket(self, model: Model, key: Array, rollouts: Rollouts) -> np.ndarray:
        """Shape (2, rollouts): terms whose means bound the information from below and above.

        Information on the targets is that on everything, less what is learnt of the nuisances
        when the targets are known.
        """
        whole = self._bracket(model, key, rollouts, None)
        if model.nuisances is None:
            return whole
        return whole - self._bracket(model, random.fold_in(key, 1), rollouts, model.nuisances)[::-1]

    def saturated(self, gains: np.ndarray) -> bool:
        """Whether a ceiling of the estimator holds back the lower bound in these terms."""
        return False

    @abstractmethod
    def _bracket(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> np.ndarray: ...


def moving_of(model: Model, free: Free) -> np.ndarray:
    """Whether each element of a latent is free."""
    return np.array(free or [True] * model.latent.size)


def hold(latents: Array, truth: Array, free: Free) -> Array:
    """Latents whose elements that are not free are the truth's. The two must broadcast."""
    if free is None:
        return latents
    return jnp.where(np.reshape(free, (-1, *[1] * (latents.ndim - 1))), latents, truth)


def weigh(
    model: Model, designs: Array, outcomes: Array, latents: Array, trials: Count = None
) -> Particles:
    thetas, log_prior = model.latent.unpack(latents)
    return Particles(
        latents, log_prior, tamed(model.likelihood.total(thetas, designs, outcomes, trials))
    )


def against_shared(
    model: Model, rollouts: Rollouts, latents: Array, free: Free, trials: Count = None
) -> Particles:
    """Weigh every rollout against the same latents (size, count): batch (rollouts, count)."""
    truth, designs, outcomes = (array[..., None] for array in rollouts)
    return weigh(model, designs, outcomes, hold(latents[:, None], truth, free), trials)


@partial(jax.jit, static_argnums=0)
def own_likelihood(model: Model, rollouts: Rollouts) -> Array:
    """The truth's log likelihood in each trial: shape (trials, rollouts)."""
    latents, designs, outcomes = rollouts
    thetas = model.latent.thetas(latents)[:, None]
    return model.likelihood(thetas, designs.swapaxes(0, 1), outcomes.swapaxes(0, 1))
