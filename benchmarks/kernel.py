"""Likelihoods in plain array style, against the same ones written out by hand in scalars.

Each scores 64 histories against 4,096 thetas. The hand-written ones get their best unrolling.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import quality_models
from timing import seconds

import lindley
from lindley.compute.devices import compiled

ROLLOUTS, THETAS, TRIALS = 64, 4096, 30


def location(theta: Any, design: Any, y: Any) -> Any:
    first = (theta[0] - design[0]) ** 2 + (theta[1] - design[1]) ** 2
    second = (theta[2] - design[0]) ** 2 + (theta[3] - design[1]) ** 2
    gap = y - jnp.log(0.1 + 1 / (1e-4 + first) + 1 / (1e-4 + second))
    return -2 * gap**2 - np.log(0.5 * (2 * np.pi) ** 0.5)


def conjoint(theta: Any, design: Any, y: Any) -> Any:
    logit = (1 - 2 * y) * sum(theta[i] * design[i] for i in range(10))
    return -jnp.maximum(logit, 0) - jnp.log(1 + jnp.exp(-jnp.abs(logit)))


def pharmacokinetics(theta: Any, design: Any, y: Any) -> Any:
    uptake, clearance, volume = theta
    decay = jnp.exp(-clearance * design[0]) - jnp.exp(-uptake * design[0])
    mean = 400 / volume * uptake / (uptake - clearance) * decay
    variance = 0.01 * mean**2 + 0.1
    return -0.5 * ((y - mean) ** 2 / variance + jnp.log(2 * np.pi * variance))


def by_hand(term: Callable[..., Any], unroll: int, thetas: Any, designs: Any, outcomes: Any) -> Any:
    def add(total: Any, block: Any) -> Any:
        return total + sum(term(thetas, x, y[0]) for x, y in zip(*block, strict=True)), None

    blocks = [x.reshape(-1, unroll, *x.shape[1:]) for x in (designs, outcomes)]
    return jax.lax.scan(add, jnp.zeros((ROLLOUTS, THETAS)), blocks)[0]


def nanoseconds(functions: list[Callable[..., Any]], *arrays: Any) -> np.ndarray:
    """Each one's best time for a term. They take turns, so a slow spell falls on all alike."""
    runs = [partial(compiled(function), *map(jnp.asarray, arrays)) for function in functions]
    first, *others = (np.asarray(run()) for run in runs)
    assert all(np.median(np.abs(first / other - 1)) < 1e-4 for other in others)
    times = [
        [seconds(lambda run=run: run().block_until_ready()) for run in runs] for _ in range(50)
    ]
    return 1e9 * np.min(times, 0) / (ROLLOUTS * THETAS * TRIALS)


if __name__ == "__main__":
    models = {
        location: lindley.models.location_finding(),
        conjoint: quality_models.conjoint(),
        pharmacokinetics: lindley.models.pharmacokinetics(),
    }
    print("| Model | Plain, ns a term | By hand | Ratio |\n|---|---|---|---|")
    for term, model in models.items():
        trials = model.survey.trials
        histories = [
            x[: TRIALS * ROLLOUTS].reshape(TRIALS, ROLLOUTS, -1, 1).swapaxes(1, 2)
            for x in (trials.designs, trials.outcomes)
        ]
        arrays = trials.thetas.T[:, None, :THETAS], *histories
        hands = [partial(by_hand, term, unroll) for unroll in (1, 3, 10)]
        plain, *theirs = nanoseconds([model.likelihood.total, *hands], *arrays)
        best = min(theirs)
        print(f"| {term.__name__} | {plain:.2f} | {best:.2f} | {plain / best:.2f} |", flush=True)
