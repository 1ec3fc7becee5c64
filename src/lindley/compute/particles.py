"""Particles, and the Metropolis move that every sampler shares."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import jax.numpy as jnp
from jax import Array, lax, random

from lindley.compute.noise import uniform

HOPELESS = -1e30
"""The log likelihood of a particle at which the model overflows."""


class Particles(NamedTuple):
    """Arrays whose batch is (count, *rest). Each column of `rest` has its own history."""

    latents: Array  # (size, *batch)
    log_prior: Array
    log_likelihood: Array

    def where(self, test: Array, other: "Particles") -> "Particles":
        """These particles where the test holds, and the others elsewhere."""
        return Particles(
            jnp.where(test[None], self.latents, other.latents),
            jnp.where(test, self.log_prior, other.log_prior),
            jnp.where(test, self.log_likelihood, other.log_likelihood),
        )

    def take(self, indices: Array) -> "Particles":
        latents = jnp.take_along_axis(self.latents, indices[None], 1)
        return Particles(latents, *(jnp.take_along_axis(x, indices, 0) for x in self[1:]))


Weigh: TypeAlias = Callable[[Array], Particles]
"""Turns latents into particles, under some history."""


def tamed(log_likelihood: Array) -> Array:
    """A likelihood that overflowed counts as vanishingly small."""
    return jnp.where(jnp.abs(log_likelihood) < -HOPELESS, log_likelihood, HOPELESS)


def symmetric_steps(key: Array, guides: Array, spread: Array, count: int) -> Array:
    """Proposed steps of shape (size, count, *rest).

    Half lie along the difference of two guides, which carries the posterior's shape and the gaps
    between its modes. The rest are random, at scales from the guides' spread up to the prior's.
    Some move only a few elements.

    Args:
        guides: Latents (size, any, *rest) from near the target.
        spread: Their standard deviation (size, 1, *rest). It is zero for elements that must stay.
    """
    size, _, *rest = guides.shape
    own_key, shared_key = random.split(key)
    own = uniform(own_key, (size, count, *rest))
    shared = uniform(shared_key, (size + 6, count))  # among the columns, to keep lookups cheap
    first, second = (shared[:2] * guides.shape[1]).astype(int)
    shared = shared.reshape(size + 6, count, *[1] * len(rest))
    kind, length, blend, share, lots = *shared[2:6, None], shared[6:]
    moving = lots <= jnp.maximum(2 * share, lots.min(0, keepdims=True))
    guided = jnp.minimum(1, jnp.exp(0.4 - 2.4 * length)) * (guides[:, first] - guides[:, second])
    scale = jnp.exp(1.2 - 3.5 * length + jnp.minimum(1.5 * blend, 1) * jnp.log(spread + 1e-12))
    step = jnp.where(kind < 0.5, guided, scale * (2 * own - 1))
    return jnp.where(moving & (spread > 0), step, 0)


def metropolis(
    key: Array, particles: Particles, steps: Array, weigh: Weigh, heat: Array | float
) -> Particles:
    """One move that leaves prior × likelihood ** heat unchanged."""
    proposal = weigh(particles.latents + steps)
    gain = heat * (proposal.log_likelihood - particles.log_likelihood)
    gain += proposal.log_prior - particles.log_prior
    return proposal.where(jnp.log(uniform(key, gain.shape)) < gain, particles)


def stir(
    key: Array, particles: Particles, guides: Array, weigh: Weigh, heat: Array, moves: Array | int
) -> Particles:
    """Several Metropolis moves."""
    spread, count = spread_of(guides), particles.latents.shape[1]

    def move(number: Array, particles: Particles) -> Particles:
        step_key, accept_key = random.split(random.fold_in(key, number))
        steps = symmetric_steps(step_key, guides, spread, count)
        return metropolis(accept_key, particles, steps, weigh, heat)

    return lax.fori_loop(0, moves, move, particles)


def spread_of(guides: Array) -> Array:
    return guides.std(1, keepdims=True) + 1e-7
