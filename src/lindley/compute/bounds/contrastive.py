"""sPCE and sNMC (Foster et al. 2021, Theorems 2 and 4), in one streaming pass over prior draws."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.nn import logsumexp

from lindley.compute.bounds.base import Count, Estimator, Free, against_shared, own_likelihood
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.prior import BLOCK
from lindley.compute.simulate import Rollouts


@dataclass(frozen=True)
class Contrastive(Estimator):
    """The lower bound cannot pass log(samples + 1). Memory does not grow with `samples`."""

    samples: int = 2**16
    trials: int | None = None  # to score only the first so many
    name = "contrastive"

    def saturated(self, gains: np.ndarray) -> bool:
        """A term's two bounds are far apart only if the truth outweighs all the samples."""
        return bool(np.mean(gains[1] - gains[0] > 1) > 0.03)

    def _bracket(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> np.ndarray:
        def block(start: int) -> Array:
            latents = model.latent.sample(random.fold_in(key, start), BLOCK)
            return _block(model, free, rollouts, latents, self.samples - start, self.trials)

        own = np.asarray(own_likelihood(model, rollouts), float)[: self.trials].sum(0)
        return bounds_from(own, own, map(block, range(0, self.samples, BLOCK)), self.samples)


def bounds_from(own: Any, weighted: Any, blocks: Iterable[Array], samples: int) -> np.ndarray:
    """The two terms, from the truth's log likelihood, its log weight, and blocks' log sums."""
    own, weighted = np.asarray(own, float), np.asarray(weighted, float)
    others = reduce(np.logaddexp, blocks, np.full(len(own), -np.inf))
    lower = own - np.logaddexp(weighted, others) + np.log(samples + 1)
    return np.stack([lower, own - others + np.log(samples)])


@partial(compiled, static_argnums=(0, 1))
def _block(
    model: Model, free: Free, rollouts: Rollouts, latents: Array, count: Array, trials: Count
) -> Array:
    log_likelihood = against_shared(model, rollouts, latents, free, trials).log_likelihood
    return logsumexp(jnp.where(jnp.arange(BLOCK)[None, :] < count, log_likelihood, -jnp.inf), 1)
