"""Spread work over the cores, the devices and the hosts that JAX has been given.

With several hosts, each runs the same program and gets the same results.
"""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from operator import itemgetter
from typing import Any, TypeVar

import jax
import numpy as np
from jax import lax
from jax.experimental.multihost_utils import process_allgather
from jax.sharding import Mesh, PartitionSpec

from lindley.errors import ClusterError

T = TypeVar("T")

_LOST = "gloo|nccl|coordination service|UNAVAILABLE|DEADLINE_EXCEEDED"  # in JAX's errors


_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,  # or half of an AVX-512 register is idle
    "xla_gpu_deterministic_ops": True,  # or sums and kernels vary, and one seed gives many results
}

compiled = partial(jax.jit, compiler_options=_OPTIONS)
"""`jax.jit` for an outermost function that is hot, or that multiplies matrices."""


@contextmanager
def precision(double: bool) -> Iterator[None]:
    """A GPU would otherwise round products to 10 bits, which is coarser than a policy zooms."""
    with jax.enable_x64(double), jax.default_matmul_precision("highest"):
        yield


def in_parallel(function: Callable[..., T], *arguments: Iterable[Any]) -> Iterable[T]:
    """Like `map`, on all of this host. XLA runs small arrays on one core, so threads pay."""
    double = bool(jax.config.jax_enable_x64)
    devices = jax.local_devices() if jax.local_device_count() > 1 else [None]

    def run(device: Any, *values: Any) -> T:
        with precision(double), jax.default_device(device):
            return jax.block_until_ready(function(*values))

    return _threads().map(run, itertools.cycle(devices), *arguments)


def on_all_hosts(function: Callable[..., T], *arguments: Iterable[Any]) -> Iterable[T]:
    """Like `in_parallel`, with the calls dealt out among the hosts. They must return arrays."""
    if (hosts := jax.process_count()) == 1:
        return in_parallel(function, *arguments)
    calls = list(zip(*arguments, strict=True))
    turns = np.arange(0, len(calls), hosts) + jax.process_index()
    own = in_parallel(lambda turn: function(*calls[turn % len(calls)]), turns)
    results = gathered(jax.tree.map(lambda *parts: np.stack(parts), *own))
    return [jax.tree.map(itemgetter((i % hosts, i // hosts)), results) for i in range(len(calls))]


def gathered(arrays: Any) -> Any:
    """Every host's arrays, stacked."""
    with _in_touch(), jax.enable_x64(True):
        return process_allgather(arrays)


class Shards:
    """Runs `function(*inputs, number)` for `count` numbers at once: one on each device.

    A lone CPU runs two, whatever its cores, so that they do not change a result.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._sharded = jax.device_count() > 1
        self.count = jax.device_count() if self._sharded or device_bytes() else 2

        def own(first: Any, *inputs: Any) -> list[Any]:
            results = lax.all_gather(function(*inputs, first + lax.axis_index("shards")), "shards")
            return [jax.tree.map(itemgetter(number), results) for number in range(self.count)]

        mesh, whole = Mesh(np.array(jax.devices()), "shards"), PartitionSpec()
        every = jax.shard_map(own, mesh=mesh, in_specs=whole, out_specs=whole, check_vma=False)
        self._run = compiled(every if self._sharded else function)

    def __call__(self, step: int, *inputs: Any) -> list[Any]:
        """The results, in order. Each step has numbers of its own."""
        first = step * self.count
        if not self._sharded:
            return list(in_parallel(partial(self._run, *inputs), range(first, first + self.count)))
        with _in_touch():
            return jax.block_until_ready(self._run(first, *inputs))


def device_bytes() -> int:
    """The memory of one accelerator, or 0 on a CPU."""
    return (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", 0)


@contextmanager
def _in_touch() -> Iterator[None]:
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if not re.search(_LOST, str(error), re.IGNORECASE):
            raise
        raise ClusterError(
            "The hosts lost touch, so one has probably stopped. Start the job again: training "
            f"resumes from its checkpoint. JAX said: {str(error).partition(chr(10))[0]:.300}"
        ) from error


@cache
def _threads() -> ThreadPoolExecutor:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(max(min(cores or 1, 8), jax.local_device_count()), "lindley")
