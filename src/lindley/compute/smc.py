"""Sequential Monte Carlo: carry equally weighted particles from one posterior to the next."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley.compute.gain import systematic
from lindley.compute.model import Model
from lindley.compute.particles import Particles, Weigh, stir, tamed

COLUMNS = 64
"""Particles are moved in rows of this length, so their number is a multiple of it."""

# The shares of the remaining heat that a stage may add. JAX mixes up its copies of a float64
# constant when models of both precisions use it.
_RISES = (0.4 ** np.arange(24)).astype("float32")
_KEPT = 0.3  # the least effective share of the particles after a stage


def absorb(
    model: Model,
    key: Array,
    latents: Array,
    designs: Array,
    outcomes: Array,
    trial: Array,
    pin: Callable[[Array], Array] = lambda latents: latents,
) -> Array:
    """Turn draws (size, count) from the posterior before a trial into draws from the one after.

    Args:
        designs, outcomes: Shape (trials, size). Rows after `trial` are ignored.
        pin: Puts known values in place of some elements of latents (size, rows, COLUMNS).
    """
    designs, outcomes = (
        jnp.asarray(designs)[..., None, None],
        jnp.asarray(outcomes)[..., None, None],
    )

    def weigh(latents: Array) -> Particles:
        thetas, log_prior = model.latent.unpack(pin(latents))
        earlier = model.likelihood.total(thetas, designs, outcomes, trial)
        newest = model.likelihood(thetas, designs[trial], outcomes[trial])
        return Particles(latents, log_prior + tamed(earlier), tamed(newest))

    return temper(key, latents, weigh, far_guides, moves=3 + len(latents), stages=64)[0]


def temper(
    key: Array,
    latents: Array,
    weigh: Weigh,
    guides: Callable[[Array], Array],
    moves: Array | int,
    stages: int,
) -> tuple[Array, Array]:
    """Turn draws (size, count) from `weigh`'s prior into draws from its posterior.

    The likelihood comes in by stages, each followed by resampling and Metropolis moves. Returns the
    draws and the log evidence.

    Args:
        guides: Gives the guides for a stage's moves, from its latents (size, rows, COLUMNS).
        moves: How many follow each stage.
        stages: After this many, the rest comes in at once, and the evidence is NaN.
    """
    size, count = latents.shape

    def stage(carry: Any) -> Any:
        number, heat, particles, log_evidence = carry
        pick_key, move_key = random.split(random.fold_in(key, number))
        newest = particles.log_likelihood.ravel()
        rise = jnp.where(number < stages, _rise(newest, 1 - heat), 1 - heat)
        heat = jnp.where(rise == 1 - heat, 1, heat + rise)
        log_weights = rise * (newest - newest.max())
        picks = systematic(pick_key, log_weights, count).reshape(-1, COLUMNS)
        particles = Particles(*(x.reshape(*x.shape[:-2], count)[..., picks] for x in particles))
        log_evidence += rise * newest.max() + jnp.log(jnp.exp(log_weights).mean())
        particles = stir(move_key, particles, guides(particles.latents), weigh, heat, moves)
        return number + 1, heat, particles, log_evidence

    start = 0, jnp.zeros(()), weigh(jnp.reshape(latents, (size, -1, COLUMNS))), jnp.zeros(())
    used, _, particles, log_evidence = lax.while_loop(lambda carry: carry[1] < 1, stage, start)
    return particles.latents.reshape(size, count), jnp.where(used > stages, jnp.nan, log_evidence)


def far_guides(latents: Array) -> Array:
    """For each column another one, far from its particles' copies."""
    return jnp.roll(latents, COLUMNS // 2, -1)


def mixed_guides(latents: Array) -> Array:
    """Every other column gets the gaps between neighbours, which are the size of a single mode."""
    guides = far_guides(latents)

    def compare(row: Array, nearest: tuple[Array, Array]) -> tuple[Array, Array]:
        gaps = guides - guides[:, row, None]
        distance = sum(gap**2 for gap in gaps)
        nearer = (distance > 0) & (distance < nearest[1])
        return jnp.where(nearer[None], gaps, nearest[0]), jnp.where(nearer, distance, nearest[1])

    none = jnp.zeros_like(guides), jnp.full_like(guides[0], jnp.inf)
    gaps = lax.fori_loop(0, guides.shape[1], compare, none)[0]
    return jnp.where(np.arange(COLUMNS)[None, None] % 2, gaps, guides)


def _rise(log_likelihood: Array, room: Array) -> Array:
    """The greatest rise in heat that keeps enough of the particles effective."""
    rises = room * _RISES
    log_weights = rises[:, None] * (log_likelihood - log_likelihood.max())[None, :]
    effective = jnp.exp(2 * logsumexp(log_weights, 1) - logsumexp(2 * log_weights, 1))
    return jnp.where(effective >= _KEPT * len(log_likelihood), rises, rises[-1]).max()
