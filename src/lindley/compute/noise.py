"""Random numbers in bulk, for the inner loops of samplers.

On a CPU, JAX's default generator costs more than a whole likelihood, and Philox a third of that.
Keys stay in the default form elsewhere, because some of JAX's samplers accept no other.
"""

from jax import Array, random


def uniform(key: Array, shape: tuple[int, ...]) -> Array:
    return random.uniform(_philox(key), shape)


def normal(key: Array, shape: tuple[int, ...]) -> Array:
    return random.normal(_philox(key), shape)


def _philox(key: Array) -> Array:
    return random.wrap_key_data(random.key_data(key)[:2], impl="philox4x32")
