"""What ten times the size costs, in a fresh process and with compilation."""

import contextlib
from typing import Any

import numpy as np
import numpyro.distributions as dist
from timing import apart, seconds

import lindley

STEPS = 100


def bank(items: int) -> lindley.Model:
    rows = [{"difficulty": x} for x in np.random.default_rng(0).normal(0, 1.5, items)]

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        return dist.Bernoulli(logits=1.5 * (theta["ability"] - design["item"]["difficulty"]))

    design = {"item": lindley.Items(rows)}
    return lindley.Model({"ability": dist.Normal()}, design, outcome, max_repeats=1)


def model_with(items: int | None) -> lindley.Model:
    return bank(items) if items else lindley.models.location_finding()


def training(trials: int = 30, items: int | None = None) -> float:
    """A default run's first steps."""

    def stop(done: float, *_: Any) -> None:
        if done == STEPS:
            raise KeyboardInterrupt

    def work() -> None:
        with contextlib.suppress(KeyboardInterrupt):
            lindley.train(model_with(items), trials, progress=stop)

    return seconds(work)


def scoring(items: int | None = None, **sizes: int) -> float:
    model, sizes = model_with(items), {"trials": 30, "rollouts": 512, "samples": 16_384, **sizes}

    def work() -> None:
        policy = lindley.baselines.random(model, sizes["trials"])
        lindley.evaluate(policy, model, estimator="contrastive", **sizes)

    return seconds(work)


def at(task: Any, name: str, size: int) -> float:
    return task(**{name: size})


if __name__ == "__main__":
    cases = [(training, "trials", 30), (training, "items", 500), (scoring, "trials", 30)]
    cases += [(scoring, "rollouts", 512), (scoring, "samples", 16_384), (scoring, "items", 500)]
    print("| Task | Size | Time | Ten times the size | Ratio | Its memory |\n" + "|---" * 6 + "|")
    for task, name, size in cases:
        (small, _), (large, peak) = (apart(at, task, name, n) for n in (size, 10 * size))
        row = f"{small:.0f} s | {large:.0f} s | {large / small:.1f} | {peak:.1f} GB"
        print(f"| {task.__name__} | {size:,} {name} | {row} |", flush=True)
