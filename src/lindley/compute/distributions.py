"""Densities and samplers for outcomes, right where NumPyro's own are not.

NumPyro's logit forms have the wrong slope at zero, its probability forms floor log(1 - p) at -16,
its Poisson loses all precision at large counts, and its truncated normal overflows in the tails.
"""

import math
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax import Array, lax, random
from jax.scipy.special import gammaln, ndtri
from numpyro.distributions import constraints

from lindley.compute.clipped import Clipped, log_normal_cdf
from lindley.compute.elementary import log_sigmoid
from lindley.compute.noise import quick, uniform

RULED_OUT = -1e4
"""The log density of an impossible outcome. It is finite so that samplers can count violations."""

_TINY = 1e-30
_MOST_COINS = 128
_SMALL_RATE, _SMALL_COUNTS = 20.0, 55
_WRAPPERS = (dist.Independent, dist.ExpandedDistribution)
_LOCATION_SCALE = (
    dist.Normal,
    dist.StudentT,
    dist.Laplace,
    dist.Logistic,
    dist.Cauchy,
    dist.Gumbel,
)
_ANY_KEY = (  # Others get JAX's own generator, which some samplers insist on.
    *_LOCATION_SCALE,
    *(dist.LogNormal, dist.Gamma, dist.Beta, dist.Exponential, dist.Weibull),
    *(dist.BernoulliLogits, dist.BernoulliProbs),
    *(dist.CategoricalLogits, dist.CategoricalProbs, dist.OrderedLogistic),
)
_TRUNCATED = (
    dist.LeftTruncatedDistribution,
    dist.RightTruncatedDistribution,
    dist.TwoSidedTruncatedDistribution,
)


def shape_of(distribution: Any) -> tuple[int, ...]:
    return tuple(distribution.batch_shape + distribution.event_shape)


def unwrap(distribution: Any) -> Any:
    """The distribution under any `to_event` and `expand`."""
    while isinstance(distribution, _WRAPPERS):
        distribution = distribution.base_dist
    return distribution


def unclip(distribution: Any) -> Any:
    base = unwrap(distribution)
    return unwrap(base.base_dist) if isinstance(base, Clipped) else base


def bounds(distribution: Any) -> tuple[Any, Any]:
    """The least and greatest value of the distribution's elements."""
    support = distribution.support
    while hasattr(support, "base_constraint"):
        support = support.base_constraint
    if isinstance(support, type(constraints.boolean) | type(constraints.simplex)):
        return 0, 1
    least = getattr(
        support, "lower_bound", 0 if support.is_discrete and support.event_dim else -math.inf
    )
    return least, getattr(support, "upper_bound", math.inf)


def parts(distribution: Any) -> Iterator[Any]:
    """A distribution and all those that it is built from."""
    yield distribution
    for value in vars(distribution).values():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, dist.Distribution):
                yield from parts(item)


def log_density(distribution: Any, value: Array) -> Array:
    """The log probability or density of one whole outcome, given as floats."""
    return _log_densities(unwrap(distribution), value).sum()


def draw(distribution: Any, key: Array) -> Array:
    """One outcome, as floats."""
    base, shape = unwrap(distribution), shape_of(distribution)
    if type(base) in (dist.BinomialProbs, dist.BinomialLogits):
        return _draw_binomial(key, base.total_count, lax.stop_gradient(base.probs), shape)
    if type(base) in (dist.MultinomialProbs, dist.MultinomialLogits):
        count, shares = lax.stop_gradient((jnp.asarray(base.total_count, float), base.probs))
        return random.multinomial(key, count, jnp.broadcast_to(shares, shape))
    if type(base) is dist.Poisson:
        return _draw_poisson(key, jnp.broadcast_to(lax.stop_gradient(base.rate), shape))
    if _is_truncated_normal(base):
        return _draw_truncated(base, random.uniform(key, shape, minval=1e-7, maxval=1 - 1e-7))
    simple = type(unclip(base)) in _ANY_KEY
    return jnp.asarray(distribution.sample(quick(key) if simple else key), float)


def carry(distribution: Any, value: Array) -> Array | None:
    """`value`, moving with the distribution as a draw does when its noise is held fixed.

    A count moves at the rate at which probability flows from it to the next count. Clipping is
    ignored. The result is None for a family whose movement cannot be read from the value.
    """
    base = unclip(distribution)
    if type(base) in _LOCATION_SCALE:
        return base.loc + base.scale * lax.stop_gradient((value - base.loc) / base.scale)
    if type(base) is dist.LogNormal:
        return jnp.exp(carry(base.base_dist, jnp.log(value)))  # type: ignore[arg-type]
    if type(base) is dist.Poisson:
        return value + _change(base.rate)
    if type(base) is dist.BinomialProbs:
        return value - (base.total_count - value) * _change(_log(1 - base.probs))
    if type(base) is dist.BinomialLogits:
        return value - (base.total_count - value) * _change(jax.nn.log_sigmoid(-base.logits))
    if isinstance(base, dist.GammaPoisson):
        size, odds = jnp.asarray(base.concentration, float), 1 / base.rate
        return value + (value + size) * _change(jnp.log1p(odds)) + odds * _change(size)
    return None


def _change(x: Any) -> Array:
    """Zero, with the slope of x."""
    return x - lax.stop_gradient(x)


def _log_densities(d: Any, y: Array) -> Array:
    kind = type(d)
    if kind is dist.Normal:
        return -0.5 * ((y - d.loc) / d.scale) ** 2 - jnp.log(d.scale * math.sqrt(2 * math.pi))
    if kind is dist.BernoulliLogits:
        return log_sigmoid((2 * y - 1) * d.logits)
    if kind is dist.BernoulliProbs:
        return _log(jnp.where(y > 0, d.probs, 1 - d.probs))
    if kind is dist.BinomialLogits:
        return _binomial(y, d.total_count, *map(jax.nn.log_sigmoid, (d.logits, -d.logits)))
    if kind is dist.BinomialProbs:
        return _binomial(y, d.total_count, _log(d.probs), _log(1 - d.probs))
    if kind is dist.Poisson:
        return _poisson(y, jnp.maximum(d.rate, _TINY))
    if kind is dist.CategoricalLogits:
        return _select(y, jax.nn.log_softmax(d.logits))
    if kind in (dist.CategoricalProbs, dist.OrderedLogistic):
        return _log(_select(y, d.probs))
    if _is_truncated_normal(d):
        _, _, log_mass = _truncation(d)
        log_p = _log_densities(d.base_dist, y) - log_mass
    else:
        log_p = d.log_prob(y.astype(int) if d.support.is_discrete else y)
    return jnp.where(d.support(y) & (log_p > -jnp.inf), log_p, RULED_OUT)


def _log(probability: Array) -> Array:
    return jnp.log(jnp.maximum(probability, _TINY))


def _select(label: Array, table: Array) -> Array:
    table = jnp.broadcast_to(table, (*label.shape, table.shape[-1]))
    return sum(jnp.where(label == k, table[..., k], 0) for k in range(table.shape[-1]))  # type: ignore[return-value]


def _stirling(n: Array) -> Array:
    """log n! - (n log n - n), which stays small."""
    large = jnp.maximum(n, 10)
    series = 0.5 * jnp.log(2 * math.pi * large) + (1 - 1 / (30 * large**2)) / (12 * large)
    small = jnp.minimum(n, 10)
    return jnp.where(n < 10, gammaln(small + 1) - small * _log(small) + small, series)


def _binomial(y: Array, total: Any, log_p: Array, log_q: Array) -> Array:
    total = jnp.asarray(total, y.dtype)
    rest, scale = jnp.maximum(total - y, 0), jnp.maximum(total, 1)
    deviance = y * (log_p - _log(y / scale)) + rest * (log_q - _log(rest / scale))
    constant = _stirling(total) - _stirling(y) - _stirling(rest)
    return deviance + jnp.where(y <= total, constant, RULED_OUT)


def _poisson(y: Array, rate: Array) -> Array:
    count = jnp.maximum(y, 1)
    excess = (rate - count) / count
    near = jnp.abs(excess) < 0.02
    small = jnp.where(near, excess, 0)
    series = -count * small**2 * (1 / 2 - small * (1 / 3 - small * (1 / 4 - small / 5)))
    deviance = jnp.where(near, series, count * jnp.log(rate / count) - (rate - count))
    return jnp.where(y > 0, deviance - _stirling(y), -rate)


def _draw_binomial(key: Array, count: Any, probability: Array, shape: tuple[int, ...]) -> Array:
    """A few coins are tossed one by one, which compiles far faster than JAX's sampler does."""
    if isinstance(count, int) and count <= _MOST_COINS:
        coins = random.uniform(quick(key), (count, *shape))
        return jnp.sum(coins < jnp.broadcast_to(probability, coins.shape), 0, float)
    count = lax.stop_gradient(jnp.asarray(count, float))
    return random.binomial(quick(key), count, probability, shape)


def _draw_poisson(key: Array, rate: Array) -> Array:
    """By the inverse distribution function: JAX's sampler is slow, and wrong at large rates.

    Small rates sum the masses. The rest use the expansion in Giles (2016), which misplaces under
    4 draws in 100,000, each by one count.
    """
    lot, small = uniform(key, rate.shape), jnp.minimum(rate, _SMALL_RATE).astype(float)

    def climb(number: Array, carry: Any) -> Any:
        count, rest, mass = carry
        passed = (rest > mass) & ((mass > 1e-9) | (number < small))
        return count + passed, rest - mass, mass * small / number

    count = lax.fori_loop(1, _SMALL_COUNTS, climb, (0 * small, lot, jnp.exp(-small)), unroll=3)[0]
    z, root = ndtri(lot), jnp.sqrt(jnp.maximum(rate, _SMALL_RATE))
    skew = (2 + z**2) / 6 - z * (2 + z**2) / (72 * root)
    skew += (-16 + z**2 * (7 + 3 * z**2)) / (810 * root**2)
    return jnp.where(rate < _SMALL_RATE, count, jnp.floor(rate + root * z + skew))


def _is_truncated_normal(d: Any) -> bool:
    return type(d) in _TRUNCATED and type(d.base_dist) is dist.Normal


def _truncation(d: Any) -> tuple[Array, Array, Array]:
    """Mirror the range into the lower tail: the side, log Φ of its top, and its log mass."""
    loc, scale = d.base_dist.loc, d.base_dist.scale
    low = (d.low - loc) / scale if hasattr(d, "low") else -1e9
    high = (d.high - loc) / scale if hasattr(d, "high") else 1e9
    side = jnp.where(low + high > 0, -1.0, 1.0)
    bottom = log_normal_cdf(jnp.where(side > 0, low, -high))
    top = log_normal_cdf(jnp.where(side > 0, high, -low))
    return side, top, top + _log(-jnp.expm1(bottom - top))


def _draw_truncated(d: Any, lot: Array) -> Array:
    side, top, log_mass = _truncation(d)
    target = top + jnp.log1p(-lot * jnp.exp(log_mass - top))
    z = jnp.where(target > -50, ndtri(jnp.exp(target)), -jnp.sqrt(-2 * target))
    for _ in range(3):  # Newton's method; its last step also carries the right derivative
        z = lax.stop_gradient(z)
        log_cdf, slope = jax.jvp(log_normal_cdf, (z,), (jnp.ones_like(z),))
        z += jnp.where(target > -1e-3, 0, (target - log_cdf) / slope)
    value = d.base_dist.loc + d.base_dist.scale * side * z
    return jnp.clip(value, getattr(d, "low", None), getattr(d, "high", None))
