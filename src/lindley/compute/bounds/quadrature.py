"""The divergence from prior to posterior, summed over a fine set of points: for few parameters."""

from dataclasses import dataclass
from functools import lru_cache, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import logsumexp
from scipy.stats import qmc

from lindley.compute.bounds.base import Estimator, Free, against_shared, moving_of
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.prior import BLOCK
from lindley.compute.simulate import Rollouts
from lindley.errors import SettingError

_MOST_POINTS = 2**22
_FEWEST_EFFECTIVE = 4


@dataclass(frozen=True)
class Quadrature(Estimator):
    """An estimate, not a bracket: both ends are the same. `samples` is the number of points."""

    samples: int = 2**15
    name = "quadrature"

    def _bracket(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> np.ndarray:
        if self.samples > _MOST_POINTS:
            raise SettingError(f"Quadrature takes at most {_MOST_POINTS:,} samples.")
        points, log_proposal = _points(model, free, self.samples)
        gain, effective = np.asarray(
            _divergence(model, free, rollouts, points, log_proposal), float
        )
        if np.mean(effective < _FEWEST_EFFECTIVE) > 0.1:
            raise SettingError(
                f"The posteriors are too sharp for quadrature on {self.samples:,} points, which "
                "would understate the information. Use estimator='annealed', or more samples."
            )
        return np.stack([gain, gain])


@lru_cache(4)
def _points(model: Model, free: Free, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sobol points under a logistic density, which has heavier tails than most latents do."""
    prior, moving = model.latent, moving_of(model, free)
    power = int(np.ceil(np.log2(max(count, BLOCK))))
    uniform = qmc.Sobol(moving.sum(), rng=0).random_base2(power).T.clip(1e-9, 1 - 1e-9)
    draws = prior.sample(random.key(0), BLOCK)[moving]
    scale = np.maximum(0.7, np.abs(draws).max(1, keepdims=True) / 8)
    points = np.zeros((prior.size, 2**power))
    points[moving] = scale * np.log(uniform / (1 - uniform))
    blocks = points.reshape(prior.size, -1, BLOCK).swapaxes(0, 1)
    return blocks, np.log(uniform * (1 - uniform)).sum(0).reshape(-1, BLOCK)


@partial(compiled, static_argnums=(0, 1))
def _divergence(
    model: Model, free: Free, rollouts: Rollouts, points: Array, log_proposal: Array
) -> Array:
    """Each rollout's divergence, and the effective number of points under its posterior."""

    def block(inputs: tuple[Array, Array]) -> Array:
        _, log_prior, log_likelihood = against_shared(model, rollouts, inputs[0], free)
        before = jnp.broadcast_to(log_prior - inputs[1][None], log_likelihood.shape)
        after = before + log_likelihood
        peak = after.max(1)
        weights = jnp.exp(after - peak[:, None])
        mean = (weights * log_likelihood).sum(1) / weights.sum(1)
        sums = peak + jnp.log(weights.sum(1)), 2 * peak + jnp.log((weights**2).sum(1))
        return jnp.stack([logsumexp(before, 1), *sums, mean])

    before, after, squares, means = lax.map(block, (points, log_proposal)).swapaxes(0, 1)
    mass = logsumexp(after, 0)
    gain = (jax.nn.softmax(after, 0) * means).sum(0) - mass + logsumexp(before, 0)
    return jnp.stack([gain, jnp.exp(2 * mass - logsumexp(squares, 0))])
