"""Hyperbolic temporal discounting (Foster et al. 2021, appendix D.2)."""

import math
from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist
from jax.scipy.special import erf

from lindley import Model, Real


def discounting(
    *, later: float = 100.0, lapse: float = 0.01, appendix: bool = False, trials: int = 20
) -> Model:
    """Would you take `amount` today, or `later` after `delay` days? The outcome is 1 for later.

    Args:
        appendix: Use Φ(ΔV / α), as the paper's appendix states. The default is Φ(√2 ΔV / α), as in
            the authors' code, which gave the published figures.
    """

    def outcome(theta: dict[str, Any], design: dict[str, Any]) -> dist.Distribution:
        value = later / (1 + jnp.exp(theta["log_k"]) * design["delay"])
        noise = (1e-3 + theta["alpha"]) * (math.sqrt(2) if appendix else 1)
        return dist.Bernoulli(0.5 + (0.5 - lapse) * erf((value - design["amount"]) / noise))

    return Model(
        prior={"log_k": dist.Normal(-4.25, 1.5), "alpha": dist.HalfNormal(2.0)},
        design={"amount": Real(0, later), "delay": Real(0, math.inf, unit="days")},
        outcome=outcome,
        trials=trials,
    )
