"""Sequential Monte Carlo: carry equally weighted particles from one posterior to the next."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley.compute.gain import systematic
from lindley.compute.model import Model
from lindley.compute.particles import Particles, stir, tamed

COLUMNS = 64
"""Particles are moved in rows of this length, so their number is a multiple of it."""

_RISES = 0.4 ** np.arange(24)  # the shares of the remaining heat that a stage may add
_KEPT = 0.3  # the least effective share of the particles after a stage
_MOST_STAGES = 64


def absorb(
    model: Model, key: Array, latents: Array, designs: Array, outcomes: Array, trial: Array
) -> Array:
    """Turn draws (size, count) from the posterior before a trial into draws from the one after.

    The trial's likelihood comes in by stages, each followed by resampling and Metropolis moves.

    Args:
        designs, outcomes: Shape (trials, size). Rows after `trial` are ignored.
    """
    size, count = latents.shape
    designs, outcomes = (
        jnp.asarray(designs)[..., None, None],
        jnp.asarray(outcomes)[..., None, None],
    )

    def weigh(latents: Array) -> Particles:
        thetas, log_prior = model.latent.unpack(latents)
        earlier = model.likelihood.total(thetas, designs, outcomes, trial)
        newest = model.likelihood(thetas, designs[trial], outcomes[trial])
        return Particles(latents, log_prior + tamed(earlier), tamed(newest))

    def stage(carry: Any) -> Any:
        number, heat, particles = carry
        pick_key, move_key = random.split(random.fold_in(key, number))
        newest = particles.log_likelihood.ravel()
        rise = jnp.where(number < _MOST_STAGES, _rise(newest, 1 - heat), 1 - heat)
        heat = jnp.where(rise == 1 - heat, 1, heat + rise)
        picks = systematic(pick_key, rise * newest, count).reshape(-1, COLUMNS)
        particles = Particles(*(x.reshape(*x.shape[:-2], count)[..., picks] for x in particles))
        guides = jnp.roll(particles.latents, COLUMNS // 2, -1)  # far from each particle's copies
        return number + 1, heat, stir(move_key, particles, guides, weigh, heat, 3 + size)

    start = 0, jnp.zeros(()), weigh(jnp.reshape(latents, (size, -1, COLUMNS)))
    return lax.while_loop(lambda carry: carry[1] < 1, stage, start)[2].latents.reshape(size, count)


def _rise(log_likelihood: Array, room: Array) -> Array:
    """The greatest rise in heat that keeps enough of the particles effective."""
    rises = room * _RISES
    log_weights = rises[:, None] * (log_likelihood - log_likelihood.max())[None, :]
    effective = jnp.exp(2 * logsumexp(log_weights, 1) - logsumexp(2 * log_weights, 1))
    return jnp.where(effective >= _KEPT * len(log_likelihood), rises, rises[-1]).max()
