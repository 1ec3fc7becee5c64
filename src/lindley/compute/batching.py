"""Run a function of single vectors over whole arrays.

Throughout the compute half a vector's own axis comes first and batch axes come last, so that the
long axis is the one that the processor vectorises.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax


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


def scan(step: Callable[[Any, Any], Any], start: Any, inputs: Any) -> tuple[Any, Any]:
    """`lax.scan`, with each input fetched a pass early.

    XLA would fuse the lookup into the arithmetic that follows, which then does not vectorise.
    """

    def fetch(number: Array | int) -> Any:
        return jax.tree.map(lambda x: lax.dynamic_index_in_dim(x, number, keepdims=False), inputs)

    def ahead(both: Any, number: Array) -> Any:
        carry, output = step(*both)
        return (carry, fetch(number + 1)), output

    numbers = jnp.arange(len(jax.tree.leaves(inputs)[0]))
    (carry, _), outputs = lax.scan(ahead, (start, fetch(0)), numbers)
    return carry, outputs
