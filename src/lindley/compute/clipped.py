"""A response that is clipped to a range, so that each end has a probability of its own."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array
from jax.scipy.special import erfc
from numpyro.distributions import constraints

from lindley.errors import ModelError


class Clipped(dist.Distribution):
    """A draw from `base`, moved to `low` or `high` if it falls beyond: a slider, or a time-out.

    `base` is any continuous distribution of single numbers that has a `cdf`.
    """

    arg_constraints: dict[str, Any] = {}  # noqa: RUF012
    pytree_data_fields = ("base_dist", "low", "high")

    def __init__(self, base: dist.Distribution, low: Any = -math.inf, high: Any = math.inf) -> None:
        while isinstance(base, dist.Independent):
            base = base.base_dist
        if base.is_discrete or base.event_shape:
            raise ModelError(
                f"Clipped needs a continuous distribution of single numbers, "
                f"not {type(base).__name__}. "
                "For a capped count, give each count's probability to dist.Categorical."
            )
        self.base_dist, self.low, self.high = base, low, high
        super().__init__(base.batch_shape, validate_args=False)

    @property
    def support(self) -> Any:
        least = getattr(self.base_dist.support, "lower_bound", -math.inf)
        most = getattr(self.base_dist.support, "upper_bound", math.inf)
        return constraints.interval(jnp.maximum(self.low, least), jnp.minimum(self.high, most))

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        return jnp.clip(self.base_dist.sample(key, sample_shape), self.low, self.high)

    def log_prob(self, value: Array) -> Array:
        below, above = value <= self.low, value >= self.high
        tail = _log_tail(self.base_dist, value, jnp.where(above, -1.0, 1.0))
        return jnp.where(below | above, tail, self.base_dist.log_prob(value))


def log_normal_cdf(z: Array) -> Array:
    """log Φ(z), with a finite value and slope in both tails."""
    far = jnp.minimum(z, -10.0)
    asymptote = jnp.where(z < -10, -0.5 * far**2, 0)
    series = (1 - (1 - 3 / far**2) / far**2) / (-far * math.sqrt(2 * math.pi))
    near = 0.5 * erfc(-jnp.maximum(z, -10.0) / math.sqrt(2))
    return asymptote + jnp.log(jnp.where(z < -10, series, near))


def _log_tail(base: dist.Distribution, value: Array, side: Array) -> Array:
    """The log probability below a value where `side` is 1, and above it where `side` is -1."""
    if isinstance(base, dist.TransformedDistribution):
        for transform in reversed(base.transforms):
            value, side = transform.inv(value), side * transform.sign
        return _log_tail(base.base_dist, value, side)
    if isinstance(base, dist.ExpandedDistribution):
        return _log_tail(base.base_dist, value, side)
    if isinstance(base, dist.Normal):
        return log_normal_cdf(side * (value - base.loc) / base.scale)
    if isinstance(base, dist.Logistic):
        return jax.nn.log_sigmoid(side * (value - base.loc) / base.scale)
    below = base.cdf(value)
    return jnp.log(jnp.maximum(jnp.where(side > 0, below, 1 - below), 1e-30))
