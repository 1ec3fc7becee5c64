"""Time work, and measure its peak memory in a process of its own. Linux only."""

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def first_and_later(work: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The seconds of the first call, which compiles, and of the fastest later one."""
    return seconds(work), min(seconds(work) for _ in range(repeats))


def apart(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The function's result in a fresh process, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result = function(*arguments)
    peak = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]
    return result, int(peak) * 1024 / 1e9
