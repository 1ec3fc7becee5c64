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
from timing import first_and_later

import lindley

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


def nanoseconds(function: Callable[..., Any], *arrays: Any) -> tuple[float, np.ndarray]:
    run = partial(jax.jit(function), *map(jnp.asarray, arrays))
    later = first_and_later(lambda: run().block_until_ready(), 20)[1]
    return 1e9 * later / (ROLLOUTS * THETAS * TRIALS), np.asarray(run())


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
        plain, ours = nanoseconds(model.likelihood.total, *arrays)
        hands = [nanoseconds(partial(by_hand, term, n), *arrays) for n in (1, 3, 10)]
        best, theirs = min(hands, key=lambda hand: hand[0])
        assert np.median(np.abs(ours / theirs - 1)) < 1e-4
        print(f"| {term.__name__} | {plain:.2f} | {best:.2f} | {plain / best:.2f} |", flush=True)
