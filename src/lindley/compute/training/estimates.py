"""Give a trained policy its instant estimates, and measure how well they are calibrated."""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.nn import log_sigmoid, log_softmax, logsumexp, sigmoid, softmax
from scipy.special import ndtr

from lindley.compute.amortise import Amortiser, Examples
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.live.estimator import SCORES, Estimator, Parameter, mixtures
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks.base import Weights

_PRIOR_DRAWS = 2**16
_DRAWN = 3.5  # the furthest score that so many draws pin down
_POINT, _FAR = 1e-6, 30.0  # the length of a real number's cell, and the end of the outermost
_LEVELS = (0.5, 0.9)


def with_estimator(policy: NetworkPolicy, model: Model, key: Array, rounds: int) -> NetworkPolicy:
    """The policy with an estimator, whose calibration on fresh participants is in its record."""
    prior_key, fit_key, test_key = random.split(key, 3)
    blank = _blank(model, prior_key)

    def cells(latents: np.ndarray) -> np.ndarray:
        return _cells(blank, np.asarray(model.latent.compiled_thetas(latents), float))

    amortiser = Amortiser(
        policy, model, policy.scales, policy.trials, blank.outputs, _log_mass, cells
    )
    estimator = replace(blank, weights=amortiser.fit(fit_key, rounds))
    record = {**policy.record, "calibration": _calibration(amortiser, estimator, test_key)}
    return replace(policy, estimator=estimator, record=record)


def _blank(model: Model, key: Array) -> Estimator:
    """An estimator with the prior's quantiles and no weights."""
    example = jax.eval_shape(model.latent.to_model, np.zeros(model.latent.width))
    parameters = {n: Parameter(example[n].shape, example[n].dtype.kind == "i") for n in model.prior}
    blank = Estimator(Amortiser.reader, {}, parameters, np.zeros((model.latent.width, 0)))
    half, draws = 0.5 * np.array(blank.whole)[:, None], model.latent.sample(key, _PRIOR_DRAWS)
    noise = np.random.default_rng(0).uniform(-half, half, (len(half), _PRIOR_DRAWS))
    # Where draws run out, they are stretched, which stays within the prior's support.
    stretches = np.maximum(1, np.abs(SCORES) / _DRAWN)
    quantiles = np.empty((len(half), len(SCORES)))
    for stretch in np.unique(stretches).tolist():
        values = np.asarray(model.latent.compiled_thetas(stretch * draws), float)
        values, own = np.nan_to_num(values, posinf=1e38, neginf=-1e38), stretches == stretch
        quantiles[:, own] = np.quantile(values + noise, ndtr(SCORES[own] / stretch), 1).T
    return replace(blank, quantiles=np.sort(quantiles))


def _cells(estimator: Estimator, values: np.ndarray) -> np.ndarray:
    """The scores that stand for each number: their start and length, (rollouts, 2, numbers)."""
    half = 0.5 * np.array(estimator.whole)[:, None]
    ends = zip(np.stack([values - half, values + half], -1), estimator.quantiles, strict=True)
    low, high = np.array([np.interp(own, table, SCORES) for own, table in ends]).T
    low, high = np.where(low > SCORES[0], low, -_FAR), np.where(high < SCORES[-1], high, _FAR)
    return np.stack([low, np.maximum(high - low, _POINT)], 1, dtype="float32")


def _calibration(amortiser: Amortiser, estimator: Estimator, key: Array) -> dict[str, Any]:
    examples, truths = amortiser.simulate(key, 0.0)
    lots = np.random.default_rng(1).random(truths[:, 0].shape)
    ranks = compiled(partial(_ranks, amortiser))(estimator.weights, examples, truths, lots)
    gaps = np.abs(np.asarray(ranks) - 0.5)
    covered = {f"{x:.0%}": estimator.named((gaps < x / 2).mean(0).round(3)) for x in _LEVELS}
    return {
        "participants": len(gaps),
        "coverage": jax.tree.map(lambda x: np.array(x).tolist(), covered),
    }


def _standardised(outputs: Array, cells: Array) -> tuple[Array, Array, Array]:
    """Each component's logit, and the start and length of the cell in its units."""
    logits, centres, log_scales = mixtures(outputs)
    sharpness = jnp.exp(-log_scales)
    return logits, (cells[:1] - centres) * sharpness, cells[1:] * sharpness


def _log_mass(outputs: Array, cells: Array) -> Array:
    logits, start, length = _standardised(outputs, cells)
    each = log_sigmoid(start + length) + log_sigmoid(-start) + jnp.log(-jnp.expm1(-length))
    return logsumexp(log_softmax(logits, 0) + each, 0).mean()


def _ranks(
    amortiser: Amortiser, weights: Weights, examples: Examples, cells: Array, lots: Array
) -> Array:
    """The share of each last posterior that lies below the truth. Lots break a cell's tie."""
    last = amortiser.read(weights, examples)[:, 0]
    logits, start, length = jax.vmap(_standardised)(last, cells)
    low, high = ((softmax(logits, 1) * sigmoid(end)).sum(1) for end in (start, start + length))
    return low + lots * (high - low)
