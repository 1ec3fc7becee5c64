"""Give a trained policy its instant estimates, and measure how well they are calibrated."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax import Array, random
from jax.nn import log_softmax, logsumexp, sigmoid, softmax
from scipy.special import ndtr

from lindley.compute.amortise import Amortiser, log_logistic
from lindley.compute.model import Model
from lindley.live.estimator import SCORES, Estimator, Parameter, mixtures
from lindley.live.network_policy import NetworkPolicy

_PRIOR_DRAWS = 2**16
_LEVELS = (0.5, 0.9)


def fit_estimator(
    policy: NetworkPolicy, model: Model, key: Array, rounds: int
) -> tuple[Estimator, dict[str, Any]]:
    """The estimator, and the record of its calibration on fresh participants."""
    prior_key, fit_key, test_key = random.split(key, 3)
    generator, thetas = np.random.default_rng(0), jax.jit(model.latent.thetas)
    example = jax.eval_shape(model.latent.to_model, np.zeros(model.latent.width))
    parameters = {n: Parameter(example[n].shape, example[n].dtype.kind == "i") for n in model.prior}
    blank = Estimator(Amortiser.reader, {}, parameters, np.zeros((model.latent.width, 0)))

    def smoothed(latents: np.ndarray) -> np.ndarray:
        noise = generator.uniform(-0.5, 0.5, (model.latent.width, latents.shape[1]))
        return np.asarray(thetas(latents), float) + np.array(blank.whole)[:, None] * noise

    draws = smoothed(model.latent.sample(prior_key, _PRIOR_DRAWS))
    quantiles = np.quantile(np.nan_to_num(draws, posinf=1e38, neginf=-1e38), ndtr(SCORES), 1).T

    def scores(latents: np.ndarray) -> np.ndarray:
        pairs = zip(smoothed(latents), quantiles, strict=True)
        return np.stack([np.interp(own, table, SCORES) for own, table in pairs], 1, dtype="float32")

    amortiser = Amortiser(policy, model, policy.trials, blank.outputs, _log_density, scores)
    weights = amortiser.fit(fit_key, rounds)
    examples, truths = amortiser.simulate(test_key, 0.0)
    last = jax.jit(lambda: amortiser.read(weights, examples)[:, 0])()
    ranks = np.asarray(jax.jit(jax.vmap(_rank))(last, truths))
    covered = {f"{x:.0%}": blank.named((abs(ranks - 0.5) < x / 2).mean(0)) for x in _LEVELS}
    calibration = {
        "participants": len(ranks),
        "coverage": jax.tree.map(lambda x: np.round(x, 3).tolist(), covered),
    }
    return replace(blank, weights=weights, quantiles=quantiles), calibration


def _log_density(outputs: Array, scores: Array) -> Array:
    logits, centres, log_scales = mixtures(outputs)
    each = log_logistic((scores[None] - centres) * jax.lax.exp(-log_scales)) - log_scales
    return logsumexp(log_softmax(logits, 0) + each, 0).mean()


def _rank(outputs: Array, scores: Array) -> Array:
    """The share of each posterior that lies below the truth."""
    logits, centres, log_scales = mixtures(outputs)
    return (softmax(logits, 0) * sigmoid((scores[None] - centres) / jax.lax.exp(log_scales))).sum(0)
