"""Bayesian optimisation of a noisy function on the unit cube."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.scipy.linalg import solve_triangular
from jax.scipy.stats import norm

_OPENING = 5  # places that are tried at random
_CANDIDATES = 512
_LENGTHS, _NOISES = (0.1, 0.2, 0.4, 0.8), (1e-3, 1e-2, 0.1, 1.0)


def maximise(
    key: Array, function: Callable[[Array, Array], Array], dimensions: int, evaluations: int
) -> Array:
    """Where a function of a key and a place peaks. Each try is at the best expected improvement."""
    place_key, value_key = random.split(key)
    candidates = random.uniform(place_key, (_CANDIDATES, dimensions))

    def attempt(count: Array, tried: Any) -> Any:
        places, values = tried
        mean, sd = _predict(places, values, count, candidates)
        lead = (mean - mean.max()) / sd
        promising = (sd * (lead * norm.cdf(lead) + norm.pdf(lead))).argmax()
        place = candidates[jnp.where(count < _OPENING, count, promising)]
        value = function(random.fold_in(value_key, count), place)
        return places.at[count].set(place), values.at[count].set(value)

    blank = jnp.zeros((evaluations, dimensions)), jnp.zeros(evaluations)
    places, values = lax.fori_loop(0, evaluations, attempt, blank)
    return candidates[_predict(places, values, evaluations, candidates)[0].argmax()]


def _predict(places: Array, values: Array, count: Any, candidates: Array) -> tuple[Array, Array]:
    """The standardised mean and sd at the candidates, under the likeliest length and noise."""
    seen = jnp.arange(len(values)) < count
    values = jnp.where(seen, values - values.mean(where=seen), 0)
    values /= values.std(where=seen) + 1e-12

    def fit(length: Array, noise: Array) -> tuple[Array, Array, Array]:
        def matern(others: Array) -> Array:
            gaps = 5**0.5 * jnp.linalg.norm(places[:, None] - others[None], axis=-1) / length
            return seen[:, None] * (1 + gaps + gaps**2 / 3) * jnp.exp(-gaps)

        covariance = matern(places) * seen[None, :] + jnp.diag(jnp.where(seen, noise, 1))
        root = jnp.linalg.cholesky(covariance)
        white, across = (
            solve_triangular(root, x, lower=True) for x in (values, matern(candidates))
        )
        log_evidence = -0.5 * white @ white - jnp.log(jnp.diag(root)).sum()
        return log_evidence, white @ across, jnp.sqrt(jnp.maximum(1 - (across**2).sum(0), 1e-6))

    settings = (x.ravel() for x in jnp.meshgrid(jnp.array(_LENGTHS), jnp.array(_NOISES)))
    log_evidences, means, sds = jax.vmap(fit)(*settings)
    return means[log_evidences.argmax()], sds[log_evidences.argmax()]
