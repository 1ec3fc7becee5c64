"""The death process (Foster et al. 2021, appendix D.3)."""

import math
from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist

from lindley import Model, Real


def death_process(*, population: int = 50, trials: int = 4) -> Model:
    """Count how many of a healthy population are infected by some time. Each trial starts anew."""

    def outcome(theta: dict[str, Any], design: dict[str, Any]) -> dist.Distribution:
        return dist.Binomial(population, -jnp.expm1(-theta["rate"] * design["time"]))

    return Model(
        prior={"rate": dist.TruncatedNormal(1.0, 1.0, low=0.0)},
        design={"time": Real(0, math.inf)},
        outcome=outcome,
        trials=trials,
    )
