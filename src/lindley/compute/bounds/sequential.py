"""Contrastive bounds whose proposal is fitted to particles that have followed each history.

Taking the trials in order leads particles into a narrow mode that annealing them all together can
miss. But few particles lose some of many equal modes, where annealing does better.
"""

import math
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random

from lindley.compute.bounds.base import Count, Free, hold, moving_of
from lindley.compute.bounds.proposals import Proposal, Proposing, coupled
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts, each_rollout
from lindley.compute.smc import absorb

_PARTICLES = 256
_SAMPLES_A_RUN, _MOST_RUNS = 1024, 16  # one run may lose the mode, so several are pooled
_WIDTHS = np.array([1.5, 0.6, *[0.3, 0.1] * 5], "float32")  # of components, in the particles' sds
_PRIOR_SCALE = 0.7  # of the component that stands for the prior


@dataclass(frozen=True)
class Sequential(Proposing):
    samples: int = 2**12
    trials: int | None = None  # to score only the first so many
    name = "sequential"

    def _proposals(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> Proposal:
        count = int(np.clip(self.samples // _SAMPLES_A_RUN, 1, _MOST_RUNS))
        trials, runs = self.trials or len(rollouts.designs), []
        for prior_key, move_key in random.split(key, (count, 2)):
            start = model.latent.sample(prior_key, _PARTICLES)
            runs.append(_follow(model, free, move_key, start, rollouts, trials))
        pooled = jax.tree.map(lambda *parts: np.concatenate(parts, 1), *runs)
        return pooled._replace(log_shares=pooled.log_shares - math.log(count))


@partial(compiled, static_argnums=(0, 1))
def _follow(
    model: Model, free: Free, key: Array, start: Array, rollouts: Rollouts, trials: Count
) -> Proposal:
    def rollout(key: Array, truth: Array, designs: Array, outcomes: Array) -> Proposal:
        pin = partial(hold, truth=truth[:, None, None], free=free)

        def trial(number: Array, latents: Array) -> Array:
            own_key = random.fold_in(key, number)
            return absorb(model, own_key, latents, designs, outcomes, number, pin)

        return _around(lax.fori_loop(0, trials, trial, start)[moving_of(model, free)])

    return each_rollout(rollout, key, rollouts)


def _around(latents: Array) -> Proposal:
    """Components of several widths, shaped like the particles and placed on some. And the prior."""
    size, count = len(latents), len(_WIDTHS)
    spread, (rows, columns) = latents.std(1) + 1e-6, coupled(size)
    scaled = (latents - latents.mean(1, keepdims=True)) / spread[:, None]
    correlation = scaled @ scaled.T / _PARTICLES if len(rows) else jnp.eye(size)
    whitener = jnp.linalg.inv(jnp.linalg.cholesky(correlation + 1e-5 * jnp.eye(size)))
    scales = 1 / jnp.diag(whitener)
    centres = latents.T[:: _PARTICLES // count][:count]
    log_scales = jnp.log(_WIDTHS[:, None] * (spread * scales)[None, :])
    couplings = jnp.tile(whitener[rows, columns] * scales[columns], (count, 1))
    return Proposal(
        jnp.full((count + 1, 1), -np.log(count + 1)),
        jnp.pad(centres, ((0, 1), (0, 0))),
        jnp.pad(log_scales, ((0, 1), (0, 0)), constant_values=np.log(_PRIOR_SCALE)),
        jnp.pad(couplings, ((0, 1), (0, 0))),
    )
