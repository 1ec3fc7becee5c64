"""Give a trained policy its instant estimates, and measure how well they are calibrated."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.nn import log_sigmoid, log_softmax, logsumexp, sigmoid, softmax
from scipy.special import ndtr

from lindley.compute.amortise import Amortiser, Examples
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
    generator, thetas = np.random.default_rng(0), jax.jit(model.latent.thetas)
    example = jax.eval_shape(model.latent.to_model, np.zeros(model.latent.width))
    parameters = {n: Parameter(example[n].shape, example[n].dtype.kind == "i") for n in model.prior}
    blank = Estimator(Amortiser.reader, {}, parameters, np.zeros((model.latent.width, 0)))

    half = 0.5 * np.array(blank.whole)[:, None]
    draws = model.latent.sample(prior_key, _PRIOR_DRAWS)
    noise = generator.uniform(-half, half, (len(half), _PRIOR_DRAWS))

    def quantile(score: float) -> np.ndarray:
        """Where draws run out, they are stretched, which stays within the prior's support."""
        stretch = max(1, abs(score) / _DRAWN)
        values = np.nan_to_num(
            np.asarray(thetas(float(stretch) * draws), float), posinf=1e38, neginf=-1e38
        )
        return np.quantile(values + noise, ndtr(score / stretch), 1)

    quantiles = np.sort(np.stack([quantile(score) for score in SCORES], 1))

    def cells(latents: np.ndarray) -> np.ndarray:
        """The scores that stand for each number: their start and length, (rollouts, 2, numbers)."""
        values = np.asarray(thetas(latents), float)
        ends = zip(np.stack([values - half, values + half], -1), quantiles, strict=True)
        low, high = np.array([np.interp(own, table, SCORES) for own, table in ends]).T
        low, high = np.where(low > SCORES[0], low, -_FAR), np.where(high < SCORES[-1], high, _FAR)
        return np.stack([low, np.maximum(high - low, _POINT)], 1, dtype="float32")

    amortiser = Amortiser(
        policy, model, policy.scales, policy.trials, blank.outputs, _log_mass, cells
    )
    weights = amortiser.fit(fit_key, rounds)
    examples, truths = amortiser.simulate(test_key, 0.0)
    lots = generator.random(truths[:, 0].shape)
    ranks = np.asarray(jax.jit(partial(_ranks, amortiser))(weights, examples, truths, lots))
    covered = {f"{x:.0%}": blank.named((abs(ranks - 0.5) < x / 2).mean(0)) for x in _LEVELS}
    calibration = {
        "participants": len(ranks),
        "coverage": jax.tree.map(lambda x: np.round(x, 3).tolist(), covered),
    }
    estimator = replace(blank, weights=weights, quantiles=quantiles)
    return replace(
        policy, estimator=estimator, record={**policy.record, "calibration": calibration}
    )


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
