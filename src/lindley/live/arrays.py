"""Array helpers that serve NumPy and JAX alike, so that JAX trains the code that NumPy runs."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy or JAX array."""

_NUMPY = (np.ndarray, np.generic)


def namespace(*arrays: Array) -> Any:
    """`jax.numpy` if any of the arrays is JAX's, and otherwise `numpy`."""
    for array in arrays:
        if not isinstance(array, _NUMPY):
            return array.__array_namespace__()
    return np


def sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * namespace(x).tanh(0.5 * x)


def swish(x: Array) -> Array:
    """x × sigmoid(x), in fewer operations."""
    half = 0.5 * x
    return half + half * namespace(x).tanh(half)


def relu(x: Array) -> Array:
    xp = namespace(x)
    return np.maximum(x, 0) if xp is np else xp.where(x > 0, x, 0)


def softmax(x: Array) -> Array:
    """Normalise over the first axis."""
    powers = namespace(x).exp(x - x.max(0))
    return powers / powers.sum(0)


def either(condition: Array, first: Any, second: Any) -> Any:
    """The first of two like arrays or named tuples if a condition holds, and else the second."""
    if (xp := namespace(condition)) is np:
        return first if condition else second
    if isinstance(first, tuple):
        return type(first)(*(either(condition, *pair) for pair in zip(first, second, strict=True)))
    return xp.where(condition, first, second)
