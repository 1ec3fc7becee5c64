"""Follow each rollout's posterior, to see how near its estimates come to the truth."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random

from lindley.compute.devices import compiled, in_parallel
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts, each_rollout
from lindley.compute.smc import absorb

LEVEL = 0.9
_PARTICLES = 1024


def track(
    model: Model, truth: Model, key: Array, groups: Sequence[Rollouts]
) -> tuple[np.ndarray, np.ndarray]:
    """Analyse with one model the rollouts that another made.

    Returns:
        The error of the posterior mean after each trial, (rollouts, trials, width), and whether
        the last interval holds the truth, (rollouts, width).
    """

    def group(number: int, rollouts: Rollouts) -> Any:
        prior_key, own_key = random.split(random.fold_in(key, number))
        return _track(model, truth, own_key, model.latent.sample(prior_key, _PARTICLES), rollouts)

    errors, covered = zip(*in_parallel(group, range(len(groups)), groups), strict=True)
    return np.concatenate(errors, dtype=float), np.concatenate(covered)


@partial(compiled, static_argnums=(0, 1))
def _track(model: Model, truth: Model, key: Array, start: Array, rollouts: Rollouts) -> Any:
    def rollout(key: Array, latent: Array, designs: Array, outcomes: Array) -> tuple[Array, Array]:
        theta = truth.latent.thetas(latent)[:, None]

        def trial(latents: Array, number: Array) -> tuple[Array, Array]:
            latents = absorb(model, random.fold_in(key, number), latents, designs, outcomes, number)
            return latents, (model.latent.thetas(latents) - theta).mean(1)

        latents, errors = lax.scan(trial, start, jnp.arange(len(designs)))
        gaps, tail = model.latent.thetas(latents) - theta, (1 - LEVEL) / 2
        return errors, ((gaps <= 0).mean(1) >= tail) & ((gaps >= 0).mean(1) >= tail)

    return each_rollout(rollout, key, rollouts)
