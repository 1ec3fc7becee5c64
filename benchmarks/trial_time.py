"""Milliseconds for one live `ask` and `tell`, beside a trial of `questplus` and of `adopy`.

Logs are written under the current folder, so that they meet a real disk.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from questplus import QuestPlusWeibull

import lindley

SESSIONS = 20
RANDOM = np.random.default_rng(0)


def locator() -> Callable[[dict[str, Any]], float]:
    sources = RANDOM.standard_normal((2, 2))

    def respond(design: dict[str, Any]) -> float:
        signal = 0.1 + (1 / (1e-4 + ((sources - design["position"]) ** 2).sum(1))).sum()
        return RANDOM.normal(np.log(signal), 0.5)

    return respond


def discounter() -> Callable[[dict[str, Any]], bool]:
    rate = RANDOM.lognormal(-4.25, 1.5)
    return lambda design: 100 / (1 + rate * design["delay"]) > RANDOM.normal(design["amount"], 2)


def session_times(session: lindley.Session, respond: Callable[..., Any]) -> Iterator[float]:
    while not session.done:
        started = time.perf_counter()
        design = session.ask()
        asking = time.perf_counter() - started
        outcome, started = respond(design), time.perf_counter()
        session.tell(outcome)
        yield asking + time.perf_counter() - started


def policy_times(policy: lindley.Policy, participant: Callable[..., Any], log: bool) -> list[float]:
    times: list[float] = []
    with tempfile.TemporaryDirectory(dir=".") as folder:
        for number in range(SESSIONS):
            path = Path(folder, f"{number}.jsonl") if log else None
            times += session_times(lindley.Session(policy, log=path), participant())
    return times


def questplus_times() -> Iterator[float]:
    """A Weibull function, with 41 levels and 820 grid points."""
    levels = np.linspace(-40, 0, 41)
    for threshold in RANDOM.uniform(-30, -10, SESSIONS):
        quest = QuestPlusWeibull(
            intensities=levels,
            thresholds=levels,
            slopes=np.linspace(2, 5, 4),
            lower_asymptotes=[0.5],
            lapse_rates=np.linspace(0, 0.04, 5),
            stim_scale="dB",
        )
        for _ in range(30):
            started = time.perf_counter()
            level = quest.next_intensity
            quest.update(intensity=level, response="Yes" if level > threshold else "No")
            yield time.perf_counter() - started


def adopy_times() -> Iterator[float]:
    """Hyperbolic discounting, with 1,134 designs and 500 grid points."""
    vars(np).update(int=int, float=float)  # which adopy needs, and NumPy has dropped
    from adopy import Engine
    from adopy.tasks.dd import ModelHyp, TaskDD

    designs = {"t_ss": [0], "t_ll": np.geomspace(1, 3650, 18), "r_ss": np.linspace(1, 99, 63)}
    grid = {"k": np.geomspace(1e-4, 1, 50), "tau": np.geomspace(0.05, 5, 10)}
    engine = Engine(TaskDD(), ModelHyp(), {**designs, "r_ll": [100]}, grid, {"choice": [0, 1]})
    respond = discounter()
    for _ in range(40):
        started = time.perf_counter()
        design = engine.get_design()
        later = respond({"amount": design["r_ss"], "delay": design["t_ll"]})
        engine.update(design, {"choice": int(later)})
        yield time.perf_counter() - started


def report(name: str, seconds: list[float], rival: list[float]) -> None:
    times, ratio = 1000 * np.array(seconds), np.mean(rival) / np.mean(seconds)
    print(f"{name:30} {times.mean():8.3f} {times[0]:8.3f} {times.max():8.3f} {ratio:10.1f}")


if __name__ == "__main__":
    print(f"{'Milliseconds a trial':30} {'mean':>8} {'first':>8} {'slowest':>8} {'speed-up':>10}")
    rival = list(questplus_times())
    report("questplus", rival, rival)
    report("adopy", list(adopy_times()), rival)
    for name, participant in {"location-finding": locator, "discounting": discounter}.items():
        report(f"{name}, with a log", policy_times(lindley.load(name), participant, True), rival)
        report(name, policy_times(lindley.load(name), participant, False), rival)
    greedy = lindley.Greedy(lindley.models.location_finding())
    report("location-finding, Greedy", policy_times(greedy, locator, False), rival)
