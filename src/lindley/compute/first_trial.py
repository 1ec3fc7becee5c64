"""The information of single trials, for a quick look at which designs are worth showing."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random

from lindley import limits
from lindley.baselines.given import Listed, checked_designs
from lindley.compute.bounds import Contrastive
from lindley.compute.devices import compiled, in_parallel
from lindley.compute.evaluate import evaluate
from lindley.compute.gain import expected_gain, outcome_gains
from lindley.compute.model import Model, require_model
from lindley.compute.noise import split
from lindley.compute.panel import Panel

_THETAS = 2**13
_SHARP = np.log(_THETAS / 40)  # nats: a posterior this narrow is left with too few of the thetas
_TIGHT = 0.05  # nats
_ROLLOUTS = 8192
_STRAYS = 4  # rollouts whose truth may lie far from every sample, with an upper bound of hundreds
_RARE = 0.02  # a share of such posteriors that does no harm
# Outcomes are ranked and cut into strata, finest at the ends, where the telling ones are rare.
_EDGES = np.unique(np.round(_THETAS * np.sin(np.linspace(0, np.pi / 2, 49)) ** 2).astype(int))
_EVEN = np.full(_THETAS, -np.log(_THETAS), "float32")


def information(model: Model, designs: Sequence[Mapping[str, Any]], *, seed: int = 0) -> np.ndarray:
    """What a first trial at each design is expected to gain, in nats, give or take about 0.01.

    It takes milliseconds a design. With targets, an outcome of several numbers, or outcomes that
    teach over 5 nats, the figure is the middle of the bracket from `evaluate`, which takes seconds
    and is good to a few hundredths.

    Args:
        designs: A dict for each design, such as `{"level": -18.5}`.
    """
    seed = limits.whole("seed", seed, limits.SEED, least=0)
    traits, rows = require_model(model).traits, checked_designs(model.space, designs)
    gains = np.full(len(rows), np.nan)
    if model.nuisances is None and (traits.summable or traits.outcome_space.size == 1):
        with model.precision():
            prior_key, key = random.split(random.key(seed))
            thetas = model.latent.compiled_thetas(model.latent.sample(prior_key, _THETAS))
            ranks = np.random.default_rng(seed).integers(_EDGES[:-1], _EDGES[1:])
            gains[:] = list(in_parallel(partial(_gain, model, key, thetas, ranks), rows))
    for number in np.flatnonzero(np.isnan(gains)).tolist():
        gains[number] = _bracketed(model, designs[number], seed)
    return gains


def _bracketed(model: Model, design: Mapping[str, Any], seed: int) -> float:
    policy = Listed(model, [design])
    with model.precision():
        panel = Panel(model, 1, _ROLLOUTS, random.key(seed))
        groups = list(panel.play(policy))
        for samples in (2**12, 2**14, 2**16):
            lower, upper = panel.gains(Contrastive(samples), groups)
            if (width := np.sort(upper - lower)[:-_STRAYS].mean()) < _TIGHT:
                return float(lower.mean() + width / 2)
    score = evaluate(policy, model, seed=seed, progress=False)
    return (score.lower + score.upper) / 2


def _gain(model: Model, key: Array, thetas: Array, ranks: np.ndarray, design: np.ndarray) -> float:
    """NaN if the thetas are too few for the posteriors."""
    if model.traits.summable:
        return float(_summed(model, thetas, design))
    outcomes = np.sort(np.asarray(_outcomes(model, key, thetas, design)))[:, ranks]
    gains, shares = np.asarray(_given(model, thetas, design, outcomes)), np.diff(_EDGES) / _THETAS
    return shares @ gains if shares @ (gains > _SHARP) < _RARE else np.nan


@partial(compiled, static_argnums=0)
def _summed(model: Model, thetas: Array, design: Array) -> Array:
    listed, even = jnp.asarray(model.traits.listed), jnp.asarray(_EVEN)
    return expected_gain(model.likelihood, listed, random.key(0), thetas, even, design)


@partial(compiled, static_argnums=0)
def _outcomes(model: Model, key: Array, thetas: Array, design: Array) -> Array:
    return jax.vmap(model.likelihood.draw, (0, 1, None), 1)(split(key, _THETAS), thetas, design)


@partial(compiled, static_argnums=0)
def _given(model: Model, thetas: Array, design: Array, outcomes: Array) -> Array:
    return outcome_gains(model.likelihood, outcomes, thetas, jnp.asarray(_EVEN), design)[0]
