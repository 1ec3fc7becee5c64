"""The threshold's RMS error on the same simulated observers, against the `questplus` package.

Needs `pip install questplus`. Each method's histories are read by one grid posterior, here, and
QUEST+'s own estimate is shown too.

python benchmarks/thresholds.py [--observers N]
"""

import argparse
import copy
import time
from collections.abc import Callable

import numpy as np
import questplus

import lindley

TRIALS = 32
LEVELS = np.arange(-40.0, 1)
GRID = np.meshgrid(np.linspace(-40, 0, 161), np.linspace(2, 5, 7), np.linspace(0, 0.04, 5))

Trial = Callable[[float], int]


def correct(
    level: float, threshold: np.ndarray, slope: np.ndarray, lapse: np.ndarray
) -> np.ndarray:
    return 0.5 - (0.5 - lapse) * np.expm1(-(10 ** (slope * (level - threshold) / 20)))


def posterior_mean(history: list[tuple[float, int]], table: dict[float, np.ndarray]) -> float:
    weights = np.prod([table[x] if y else 1 - table[x] for x, y in history], 0)
    return float((weights * GRID[0]).sum() / weights.sum())


def run_policy(policy: lindley.Policy) -> Callable[[Trial], None]:
    def run(trial: Trial) -> None:
        session = lindley.Session(policy)
        while not session.done:
            session.tell(trial(session.ask()["level"]))

    return run


def run_quest() -> Callable[[Trial], float]:
    fresh = questplus.QuestPlusWeibull(
        intensities=LEVELS,
        thresholds=LEVELS,
        slopes=np.arange(2.0, 6),
        lower_asymptotes=[0.5],
        lapse_rates=np.linspace(0, 0.04, 5),
        responses=[1, 0],
        stim_scale="dB",
        param_estimation_method="mean",
    )

    def run(trial: Trial) -> float:
        quest = copy.deepcopy(fresh)
        for _ in range(TRIALS):
            level = float(quest.next_intensity)
            quest.update(intensity=level, response=trial(level))
        return quest.param_estimate["threshold"]

    return run


def observe(name: str, run: Callable[[Trial], float | None], observers: int) -> None:
    generator, errors, seconds = np.random.default_rng(0), [], 0.0
    table = {level: correct(level, *GRID) for level in LEVELS}
    for _ in range(observers):
        theta, luck = generator.uniform([-40, 2, 0], [0, 5, 0.04]), generator.random(TRIALS)
        history: list[tuple[float, int]] = []

        def trial(level: float, theta: np.ndarray = theta, luck: np.ndarray = luck) -> int:
            history.append((level, int(luck[len(history)] < correct(level, *theta))))  # noqa: B023
            return history[-1][1]  # noqa: B023

        started = time.perf_counter()
        own = run(trial)
        seconds += time.perf_counter() - started
        errors.append(np.array([posterior_mean(history, table), own or np.nan]) - theta[0])
    squares = np.square(errors)
    rms = np.sqrt(squares.mean(0))
    error = squares[:, 0].std() / observers**0.5 / (2 * rms[0])
    own = "" if np.isnan(rms[1]) else f" (its own estimate: {rms[1]:.3f})"
    speed = f"{1000 * seconds / observers / TRIALS:.3f} ms"
    print(f"| {name} | {rms[0]:.3f} ± {error:.3f} dB{own} | {speed} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observers", type=int, default=2000)
    parser.add_argument("--only", choices=["lindley", "questplus"])
    arguments = parser.parse_args()
    if arguments.only != "questplus":
        policy = lindley.train(lindley.models.psychometric(), TRIALS)
        observe("lindley", run_policy(policy), arguments.observers)
    if arguments.only != "lindley":
        observe("questplus", run_quest(), arguments.observers)


if __name__ == "__main__":
    main()
