"""Random numbers for inner loops.

On a CPU, JAX's default generator is a loop that costs more than a whole likelihood. So keys are
split with it, outside loops where possible, and the numbers come from cheaper generators.
"""

import math

import jax.numpy as jnp
from jax import Array, random


def philox(key: Array) -> Array:
    """A key whose generator fuses with the code around it. Splitting it compiles very slowly."""
    return random.wrap_key_data(random.key_data(key)[:2], impl="philox4x32")


def uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """Numbers strictly between 0 and 1 for Metropolis moves, at a tenth of the usual cost.

    The key supplies two words, and two rounds of MurmurHash3's finaliser (Appleby, public domain)
    spread them over a counter.
    """
    bits = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    for word in random.key_data(key)[:2]:
        bits = bits ^ word
        bits = (bits ^ bits >> 16) * jnp.uint32(0x85EBCA6B)
        bits = (bits ^ bits >> 13) * jnp.uint32(0xC2B2AE35)
        bits = bits ^ bits >> 16
    return ((bits >> 9).astype(jnp.int32) + 0.5) * 2.0**-23
