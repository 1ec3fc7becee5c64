"""Float32 functions that XLA would compute one number at a time, in forms that vectorise."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_PI_PARTS = (3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7)  # Cody and Waite's split
_SINE_TERMS = [(-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(7))]


def power(base: Array, exponent: Any) -> Array:
    """By exp and log, and with a finite slope at 0."""
    if not isinstance(exponent, jax.core.Tracer) and float(exponent).is_integer():
        return lax.integer_pow(base, int(exponent))
    size = jnp.exp(exponent * jnp.log(jnp.where(base == 0, 1, jnp.abs(base))))
    half = exponent / 2 - jnp.floor(exponent / 2)
    sign = jnp.where(half == 0, 1, jnp.where(half == 0.5, -1, jnp.nan))
    at_zero = jnp.where(exponent > 0, 0, jnp.where(exponent == 0, 1, jnp.inf))
    result = jnp.where(base == 0, at_zero, size * jnp.where(base < 0, sign, 1))
    return result.astype(np.float32)


@jax.custom_jvp
def sin(x: Array) -> Array:
    return _wave(x, 0.0)


@jax.custom_jvp
def cos(x: Array) -> Array:
    return _wave(x, 0.5)


sin.defjvps(lambda slope, _, x: slope * cos(x))
cos.defjvps(lambda slope, _, x: -slope * sin(x))

REPLACEMENTS: dict[str, Any] = {"pow": power, "sin": sin, "cos": cos}


def _wave(x: Array, lead: float) -> Array:
    """sin(x + π lead), by a series around the nearest zero."""
    turns = jnp.floor(x * (1 / math.pi) + (lead + 0.5))
    for part in _PI_PARTS:
        x = x - (turns - lead) * part
    x = jnp.clip(x, -2, 2) * (1 - 2 * (turns - 2 * jnp.floor(turns / 2)))
    series = 0.0
    for term in _SINE_TERMS:
        series = series * x * x + term
    return x * series


@jax.custom_jvp
def log_sigmoid(x: Array) -> Array:
    """Without `log1p`, which is slow. The error is about 1e-7, however small the result."""
    return jnp.minimum(x, 0) - jnp.log(1 + jnp.exp(-jnp.abs(x)))


log_sigmoid.defjvps(lambda change, _, x: change * jax.nn.sigmoid(-x))
