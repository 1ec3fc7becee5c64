"""sACE and sVNMC (Foster et al. 2021, Theorem 5): contrastive bounds under a learnt proposal.

The proposal is an amortised posterior over whole latents, which reads the policy's state. It is
fitted to the model being scored, on rollouts of its own, so the bounds hold however good it is.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.nn import log_softmax, logsumexp
from jax.scipy.stats import logistic

from lindley.compute.amortise import Amortiser
from lindley.compute.bounds.base import Estimator, Free, own_likelihood, weigh
from lindley.compute.bounds.contrastive import bounds_from
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts
from lindley.errors import SettingError
from lindley.live.estimator import log_scales_of
from lindley.live.networks.base import Weights
from lindley.live.policy import Policy

_ROUNDS = 10
_COMPONENTS = 6
_MOST_COUPLED = 16  # elements of a latent. With more, components have no correlations.
_BLOCK = 512


@dataclass(frozen=True)
class Adaptive(Estimator):
    samples: int = 2**14
    readers: dict[Free, Any] = field(default_factory=dict, compare=False, repr=False)
    name = "adaptive"

    def fitted(self, policy: Policy, model: Model, trials: int, key: Array) -> "Adaptive":
        if not policy.light:
            raise SettingError(
                f"The adaptive estimator learns from more rollouts than {type(policy).__name__} "
                "can simulate quickly. Use estimator='auto'."
            )
        readers = {}
        for free in {None, model.nuisances}:
            moving = _moving(model, free)
            amortiser = Amortiser(
                policy,
                model,
                model.survey.scales,
                trials,
                _Proposal.outputs(moving.sum()),
                lambda outputs, truth: _Proposal(outputs, len(truth)).log_density(truth[:, None])[
                    0
                ],
                lambda latents, moving=moving: latents[moving].T,  # type: ignore[misc]
                tuple(np.flatnonzero(~moving).tolist()),
            )
            readers[free] = amortiser, amortiser.fit(key, _ROUNDS)
        return replace(self, readers=readers)

    def _bracket(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> np.ndarray:
        outputs, own, own_weight = _read(free, *self.readers[free], rollouts)
        blocks = (
            _block(model, free, rollouts, outputs, random.fold_in(key, start), self.samples - start)
            for start in range(0, self.samples, _BLOCK)
        )
        return bounds_from(own, own + own_weight, blocks, self.samples)


class _Proposal:
    """A mixture. In each component, a triangular map takes a latent to independent logistics."""

    def __init__(self, outputs: Array, size: int) -> None:
        parts = jnp.split(outputs.reshape(_COMPONENTS, -1), np.cumsum([1, size, size]), 1)
        logits, self.centres, log_scales, couplings = parts
        self.log_shares, self.log_scales = (
            log_softmax(logits, 0),
            log_scales_of(log_scales),
        )
        self.pairs = list(zip(*self._below(size), couplings.T[..., None], strict=True))

    @classmethod
    def outputs(cls, size: int) -> int:
        return int(_COMPONENTS * (1 + 2 * size + len(cls._below(size)[0])))

    @staticmethod
    def _below(size: int) -> tuple[np.ndarray, ...]:
        return np.tril_indices(size if size <= _MOST_COUPLED else 0, -1)

    def log_density(self, latents: Array) -> Array:
        """Of latents (size, count)."""
        scaled = (latents[None] - self.centres[..., None]) * jnp.exp(-self.log_scales)[..., None]
        white = list(scaled.swapaxes(0, 1))
        for i, j, coupling in self.pairs:
            white[i] += coupling * scaled[:, j]
        each = sum(map(logistic.logpdf, white)) - self.log_scales.sum(1, keepdims=True)
        return logsumexp(self.log_shares + each, 0)

    def sample(self, key: Array, count: int) -> Array:
        pick_key, noise_key = random.split(key)
        picks = random.categorical(pick_key, self.log_shares[:, 0], shape=(count,))
        scaled = list(random.logistic(noise_key, (self.centres.shape[1], count)))
        for i, j, coupling in self.pairs:
            scaled[i] -= coupling[picks, 0] * scaled[j]
        return self.centres[picks].T + jnp.exp(self.log_scales)[picks].T * jnp.stack(scaled)


def _moving(model: Model, free: Free) -> np.ndarray:
    return np.array(free or [True] * model.latent.size)


def _log_ratios(model: Model, free: Free, outputs: Array, latents: Array) -> Array:
    """log p(θ) - log q(θ; h) over the free elements, for latents (size, rollouts, count)."""
    moving = _moving(model, free)
    proposal = jax.vmap(lambda own, x: _Proposal(own, moving.sum()).log_density(x), (0, 1))
    prior = model.latent.log_density(latents, moving) if free else model.latent.unpack(latents)[1]
    return prior - proposal(outputs, latents[moving])


@partial(jax.jit, static_argnums=(0, 1))
def _read(free: Free, amortiser: Amortiser, weights: Weights, rollouts: Rollouts) -> Any:
    outputs = amortiser.read(weights, amortiser.examples(random.key(0), rollouts))[:, 0]
    ratios = _log_ratios(amortiser.model, free, outputs, rollouts.latents[..., None])
    return outputs, own_likelihood(amortiser.model, rollouts).sum(0), ratios[:, 0]


@partial(jax.jit, static_argnums=(0, 1))
def _block(
    model: Model, free: Free, rollouts: Rollouts, outputs: Array, key: Array, wanted: Array
) -> Array:
    truth, designs, outcomes = (array[..., None] for array in rollouts)
    moving = _moving(model, free)
    draw = jax.vmap(lambda own, key: _Proposal(own, moving.sum()).sample(key, _BLOCK), out_axes=1)
    drawn = draw(outputs, random.split(key, len(outputs)))
    latents = jnp.broadcast_to(truth, (len(truth), *drawn.shape[1:])).at[moving].set(drawn)
    terms = weigh(model, designs, outcomes, latents).log_likelihood
    terms += _log_ratios(model, free, outputs, latents)
    return logsumexp(jnp.where(jnp.arange(_BLOCK)[None, :] < wanted, terms, -jnp.inf), 1)
