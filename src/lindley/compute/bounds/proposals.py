"""sACE and sVNMC (Foster et al. 2021, Theorem 5): contrastive bounds under a proposal.

A proposal may depend on the history but not on the truth. The bounds then hold however good it is.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.nn import logsumexp
from jax.scipy.stats import logistic

from lindley.compute.bounds.base import Count, Estimator, Free, moving_of, own_likelihood, weigh
from lindley.compute.bounds.contrastive import bounds_from
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts

_MOST_COUPLED = 16  # elements of a latent. With more, components have no correlations.
_BLOCK = 512


class Proposal(NamedTuple):
    """A mixture. In each component, a triangular map takes a latent to independent logistics."""

    log_shares: Array  # (components, 1)
    centres: Array  # (components, size)
    log_scales: Array  # (components, size)
    couplings: Array  # (components, pairs): the map's entries at `coupled(size)`

    def log_density(self, latents: Array) -> Array:
        """Of latents (size, count)."""
        scaled = (latents[None] - self.centres[..., None]) * jnp.exp(-self.log_scales)[..., None]
        white = list(scaled.swapaxes(0, 1))
        for i, j, coupling in self._pairs():
            white[i] += coupling[:, None] * scaled[:, j]
        each = sum(map(logistic.logpdf, white)) - self.log_scales.sum(1, keepdims=True)
        return logsumexp(self.log_shares + each, 0)

    def sample(self, key: Array, count: int) -> Array:
        pick_key, noise_key = random.split(key)
        picks = random.categorical(pick_key, self.log_shares[:, 0], shape=(count,))
        scaled = list(random.logistic(noise_key, (self.centres.shape[1], count)))
        for i, j, coupling in self._pairs():
            scaled[i] -= coupling[picks] * scaled[j]
        return self.centres[picks].T + jnp.exp(self.log_scales)[picks].T * jnp.stack(scaled)

    def _pairs(self) -> Iterator[Any]:
        return zip(*coupled(self.centres.shape[1]), self.couplings.T, strict=True)


class Proposing(Estimator):
    """Draws its contrastive samples from a proposal for each rollout."""

    trials: int | None = None

    @abstractmethod
    def _proposals(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> Proposal:
        """Over the free elements, with rollouts first."""

    def _bracket(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> np.ndarray:
        proposal_key, draw_key = random.split(key)
        proposals = self._proposals(model, proposal_key, rollouts, free)
        block = partial(_block, model, free, rollouts, proposals)
        own = np.asarray(own_likelihood(model, rollouts), float)[: self.trials].sum(0)
        blocks = (
            block(random.fold_in(draw_key, start), self.samples - start, self.trials)
            for start in range(0, self.samples, _BLOCK)
        )
        own_ratio = np.asarray(_log_ratios(model, free, proposals, rollouts.latents[..., None]))
        return bounds_from(own, own + own_ratio[:, 0], blocks, self.samples)


def coupled(size: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(size if size <= _MOST_COUPLED else 0, -1)


@partial(jax.jit, static_argnums=(0, 1))
def _log_ratios(model: Model, free: Free, proposals: Proposal, latents: Array) -> Array:
    """log p(θ) - log q(θ; h) over the free elements, for latents (size, rollouts, count)."""
    moving = moving_of(model, free)
    prior = model.latent.log_density(latents, moving) if free else model.latent.unpack(latents)[1]
    return prior - jax.vmap(Proposal.log_density, (0, 1))(proposals, latents[moving])


@partial(compiled, static_argnums=(0, 1))
def _block(
    model: Model,
    free: Free,
    rollouts: Rollouts,
    proposals: Proposal,
    key: Array,
    wanted: Array,
    trials: Count,
) -> Array:
    truth, designs, outcomes = (array[..., None] for array in rollouts)
    draw = jax.vmap(partial(Proposal.sample, count=_BLOCK), out_axes=1)
    drawn = draw(proposals, random.split(key, truth.shape[1]))
    latents = jnp.broadcast_to(truth, (len(truth), *drawn.shape[1:]))
    latents = latents.at[moving_of(model, free)].set(drawn)
    terms = weigh(model, designs, outcomes, latents, trials).log_likelihood
    terms += _log_ratios(model, free, proposals, latents)
    return logsumexp(jnp.where(jnp.arange(_BLOCK)[None, :] < wanted, terms, -jnp.inf), 1)
