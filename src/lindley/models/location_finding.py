"""Location finding (Foster et al. 2021, appendix D.1)."""

from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist

from lindley import Model, Real, limits


def location_finding(
    sources: int = 2,
    dimensions: int = 2,
    *,
    noise: float = 0.5,
    background: float = 0.1,
    softening: float = 1e-4,
    trials: int = 30,
) -> Model:
    """Find hidden sources from the log of their total intensity, measured with noise.

    A source's intensity falls as 1 / (softening + squared distance).
    """
    sources = limits.whole("sources", sources, limits.PARAMETERS)
    dimensions = limits.whole("dimensions", dimensions, limits.PARAMETERS)

    def outcome(theta: dict[str, Any], design: dict[str, Any]) -> dist.Distribution:
        squared = ((theta["sources"] - design["position"][None, :]) ** 2).sum(1)
        return dist.Normal(jnp.log(background + (1 / (softening + squared)).sum()), noise)

    return Model(
        prior={"sources": dist.Normal(0.0, 1.0).expand((sources, dimensions))},
        design={"position": Real(shape=(dimensions,))},
        outcome=outcome,
        trials=trials,
    )
