"""Run a function of single vectors over whole arrays.

Throughout the compute half a vector's own axis comes first and batch axes come last, so that the
long axis is the one that the processor vectorises.
"""

from collections.abc import Callable
from typing import Any

import jax
from jax import Array


def broadcast(function: Callable[..., Any], *arrays: Array) -> Any:
    """Apply a function of vectors to arrays of shape (size, *batch), whose batches broadcast."""
    if arrays[0].ndim == 1:
        return function(*arrays)
    varies = [array.shape[1] > 1 for array in arrays]
    if not any(varies):
        varies[0] = True
    inputs = [array if wide else array[:, 0] for array, wide in zip(arrays, varies, strict=True)]
    axes = [1 if wide else None for wide in varies]
    return jax.vmap(lambda *rest: broadcast(function, *rest), axes, 1 - arrays[0].ndim)(*inputs)
