"""Annealed importance sampling, run both ways (Grosse et al. 2015; Brekelmans et al. 2022).

The truth is an exact posterior draw, so a chain can start there and anneal back to the prior. With
it, the chains' mean weight gives a lower bound; without it, an upper bound. Neither has a ceiling.

A few *scouts* go ahead to find the temperatures and step shapes that suit each history. They never
see the truth, so the bounds hold however well or badly they do.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley.compute.bounds.base import Count, Estimator, Free, hold, weigh
from lindley.compute.devices import compiled
from lindley.compute.gain import systematic
from lindley.compute.model import Model
from lindley.compute.particles import (
    Particles,
    Weigh,
    metropolis,
    spread_of,
    stir,
    symmetric_steps,
)
from lindley.compute.simulate import Rollouts

CHAINS = 8
_STAGES = 32


@dataclass(frozen=True)
class Annealed(Estimator):
    """`samples` is the number of temperatures that each chain passes through."""

    samples: int = 16384
    trials: int | None = None  # to score only the first so many
    name = "annealed"

    def _bracket(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> np.ndarray:
        draw_key, walk_key = random.split(key)
        count, scouts = rollouts.latents.shape[1], max(32, 4 * model.latent.size)
        draws = model.latent.sample(draw_key, (CHAINS + scouts) * count)
        draws = draws.reshape(len(draws), -1, count)
        moves = -(-self.samples // _STAGES)
        return np.asarray(
            _anneal(model, free, walk_key, rollouts, draws, moves, self.trials), float
        )


@partial(compiled, static_argnums=(0, 1))
def _anneal(
    model: Model,
    free: Free,
    key: Array,
    rollouts: Rollouts,
    draws: Array,
    moves: Array,
    trials: Count,
) -> Array:
    truth, designs, outcomes = (array[..., None, :] for array in rollouts)

    def weigh_free(latents: Array) -> Particles:
        return weigh(model, designs, outcomes, hold(latents, truth, free), trials)

    start = weigh_free(draws.at[:, :1].set(truth))
    chains = Particles(*(x[..., :CHAINS, :] for x in start))
    scouts = Particles(*(x[..., CHAINS:, :] for x in start))
    heat = _schedule(scouts.log_likelihood)
    scout_key, chain_key = random.split(key)
    guides = _scout(scout_key, scouts, weigh_free, heat, 2 + moves // 16)
    spreads = jax.vmap(lambda own: hold(spread_of(own), jnp.zeros(()), free))(guides)
    backward, own = (jnp.arange(CHAINS) == 0)[:, None], start.log_likelihood[:1]
    total = _STAGES * moves

    def move(step: Array, carry: Any) -> Any:
        """The backward chain makes the forward chains' moves, in reverse order."""
        particles, log_weight = carry
        keys = random.split(random.fold_in(chain_key, step), 3)
        steps, heats = [], []
        for key, place, count in ((keys[0], total - 1 - step, 1), (keys[1], step, CHAINS - 1)):
            stage = place // moves
            steps.append(symmetric_steps(key, guides[stage], spreads[stage], count))
            heats.append(heat((place + jnp.arange(2.0)[:, None, None]) / total))
        cooler, hotter = jnp.where(backward[None], *heats)
        moved = metropolis(keys[2], particles, jnp.concatenate(steps, 1), weigh_free, hotter)
        at_cooler = jnp.where(backward, moved.log_likelihood, particles.log_likelihood)
        return moved, log_weight + (hotter - cooler) * (at_cooler - own)

    log_weight = lax.fori_loop(0, total, move, (chains, jnp.zeros_like(chains.log_prior)))[1]
    lower = np.log(CHAINS) - logsumexp(log_weight, 0)
    return jnp.stack([lower, np.log(CHAINS - 1) - logsumexp(log_weight[1:], 0)])


def _schedule(log_likelihood: Array) -> Callable[[Array], Array]:
    """Heat against progress from 0 to 1: geometric, from where the likelihood starts to matter."""
    ranked = jnp.sort(log_likelihood, 0)
    reach = jnp.log1p(jnp.clip(ranked[-1] - ranked[len(ranked) // 2], 1, 1e20))

    def heat(progress: Array) -> Array:
        return jnp.expm1(progress * reach.reshape(1, 1, -1)) / jnp.expm1(reach).reshape(1, 1, -1)

    return heat


def _scout(
    key: Array, scouts: Particles, weigh: Weigh, heat: Callable[[Array], Array], moves: Array
) -> Array:
    """Tempered sequential Monte Carlo. Returns the scouts' latents after each stage."""

    def stage(scouts: Particles, number: Array) -> tuple[Particles, Array]:
        cooler, hotter = heat((number + jnp.arange(2.0)[:, None, None]) / _STAGES)
        pick_key, move_key = random.split(random.fold_in(key, number))
        pick = partial(systematic, pick_key, count=len(scouts.log_prior))
        scouts = scouts.take(jax.vmap(pick, 1, 1)((hotter - cooler) * scouts.log_likelihood))
        scouts = stir(move_key, scouts, scouts.latents, weigh, hotter, moves)
        return scouts, scouts.latents

    return lax.scan(stage, scouts, jnp.arange(_STAGES))[1]
