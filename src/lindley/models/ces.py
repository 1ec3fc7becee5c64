"""Constant elasticity of substitution (Arrow et al. 1961), as in Foster et al. (2019)."""

import math
from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist

from lindley import Clipped, Model, Real


def ces(*, goods: int = 3, noise: float = 0.005, edge: float = 2**-22, trials: int = 10) -> Model:
    """Rate one basket of goods against another on a slider, which stops `edge` short of 0 and 1.

    The outcome is the logit of the slider's position.
    """
    end = math.log((1 - edge) / edge)

    def outcome(theta: dict[str, Any], design: dict[str, Any]) -> dist.Distribution:
        rho, first, second = theta["rho"], design["first"], design["second"]
        worth = [(theta["alpha"] * basket**rho).sum() ** (1 / rho) for basket in (first, second)]
        spread = noise * (1 + jnp.sqrt(((first - second) ** 2).sum() + 1e-12))
        return Clipped(
            dist.Normal(theta["u"] * (worth[0] - worth[1]), theta["u"] * spread), -end, end
        )

    return Model(
        prior={
            "rho": dist.Uniform(0.01, 1.0),
            "alpha": dist.Dirichlet(jnp.ones(goods)),
            "u": dist.LogNormal(1.0, 3.0),
        },
        design={name: Real(0, 100, shape=(goods,)) for name in ("first", "second")},
        outcome=outcome,
        trials=trials,
    )
