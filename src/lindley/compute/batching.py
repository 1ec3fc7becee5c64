"""Run a function of single vectors over whole arrays, and spread work over the cores.

Throughout the compute half a vector's own axis comes first and batch axes come last, so that the
long axis is the one that the processor vectorises.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import jax
from jax import Array

T = TypeVar("T")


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


def in_parallel(function: Callable[..., T], *arguments: Iterable[Any]) -> Iterable[T]:
    """Like `map`, on all cores. XLA runs a step of small arrays on one core, so threads pay."""
    double = bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]

    def run(*values: Any) -> T:
        with jax.enable_x64(double):
            return jax.block_until_ready(function(*values))

    return _threads().map(run, *arguments)


@cache
def _threads() -> ThreadPoolExecutor:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(min(cores or 1, 8), "lindley")
