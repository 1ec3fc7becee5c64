"""One-compartment pharmacokinetics (Ryan et al. 2014)."""

import math
from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist

from lindley import Model, Real


def pharmacokinetics(*, dose: float = 400.0, hours: float = 24.0, trials: int = 10) -> Model:
    """Choose when to take each patient's one blood sample, and measure the drug's concentration."""

    def outcome(theta: dict[str, Any], design: dict[str, Any]) -> dist.Distribution:
        uptake, removal, time = theta["absorption"], theta["elimination"], design["time"]
        curve = (jnp.exp(-removal * time) - jnp.exp(-uptake * time)) * uptake / (uptake - removal)
        mean = dose / theta["volume"] * curve
        return dist.Normal(mean, jnp.sqrt(0.01 * mean**2 + 0.1))

    medians = {"absorption": 1.0, "elimination": 0.1, "volume": 20.0}
    return Model(
        prior={name: dist.LogNormal(math.log(x), math.sqrt(0.05)) for name, x in medians.items()},
        design={"time": Real(0, hours, unit="hours")},
        outcome=outcome,
        trials=trials,
    )
