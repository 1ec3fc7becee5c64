"""Random numbers for inner loops.

On a CPU, JAX's default generator is a loop that costs more than a whole likelihood. So keys are
split with it, outside loops where possible, and the numbers come from a hash that fuses with the
code around it. (JAX's Philox fuses too, but in JAX 0.10 it cannot be sharded.)
"""

import math
from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array, lax, random
from jax.extend.random import define_prng_impl


def quick(key: Array) -> Array:
    """A key for one draw from any of JAX's samplers, at a tenth of the usual cost."""
    return random.wrap_key_data(random.key_data(key)[:2], impl=_HASHED)


def split(key: Array, count: int) -> Array:
    """Ordinary keys, at the same low cost."""
    return random.wrap_key_data(_words(random.key_data(key)[:2], (count, 2)), impl="threefry2x32")


def uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """Numbers strictly between 0 and 1, at the same low cost."""
    return ((_words(random.key_data(key)[:2], shape) >> 9).astype(jnp.int32) + 0.5) * 2.0**-23


def _words(key: Array, shape: Sequence[int]) -> Array:
    """Two rounds of MurmurHash3's finaliser (Appleby, public domain) mix a key and a counter."""
    bits = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    for word in key:
        bits = bits ^ word
        bits = (bits ^ bits >> 16) * jnp.uint32(0x85EBCA6B)
        bits = (bits ^ bits >> 13) * jnp.uint32(0xC2B2AE35)
        bits = bits ^ bits >> 16
    return bits


def _bits(key: Array, width: int, shape: Sequence[int]) -> Array:
    if width == 64:
        return lax.bitcast_convert_type(_words(key, (*shape, 2)), jnp.uint64)
    return _words(key, shape).astype(f"uint{width}")


_HASHED = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: random.key_data(random.key(seed)),
    split=lambda key, shape: _words(key[::-1], (*shape, 2)),
    fold_in=lambda key, number: _words(key[::-1] + jnp.uint32(number), (2,)),
    random_bits=_bits,
    name="lindley",
)
