"""The first minute: train a policy, prove what it learns, and watch it run."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from jax import random
from rich.console import Console
from rich.table import Table

import lindley
from lindley.compute.model import Model

_TRIALS = 8


def show(seed: int) -> None:
    console = Console(highlight=False)
    console.print(
        f"A source is hidden in the plane. Each of {_TRIALS} trials measures its noisy signal at "
        "one position. Training a policy that chooses the positions, and a fixed list of them:"
    )
    model = lindley.models.location_finding(sources=1, trials=_TRIALS)
    lindley.check(model)
    with ThreadPoolExecutor(1) as background:  # compilation is most of the wait, so overlap it
        rivals = background.submit(_rivals, model, seed)
        policy = lindley.train(model, steps=400, seed=seed, estimates=False, progress=True)
        scores: dict[str, Any] = {**rivals.result(), "Trained policy": policy.score}
    table = Table("Design", "Lower bound", "Upper bound", "Standard error")
    table.title = "Information gained, in nats"
    for name, score in scores.items():
        table.add_row(name, *(f"{x:.2f}" for x in (score.lower, score.upper, score.error)))
    console.print(table, _play(policy, model, seed))
    console.print("For a model of your own: lindley train my_model.py --trials 30")


def _rivals(model: Model, seed: int) -> dict[str, Any]:
    chance = lindley.evaluate(lindley.baselines.random(model), model, seed=seed, progress=False)
    fixed = lindley.train(
        model, method="fixed", steps=120, seed=seed, estimates=False, progress=False
    )
    return {"Random": chance, "Fixed": fixed.score}


def _play(policy: lindley.Policy, model: Model, seed: int) -> Table:
    source = np.random.default_rng(seed).standard_normal(2)
    table = Table("Trial", "Position", "Log signal", "Distance to source")
    table.title = "One experiment, with the source at ({:.3f}, {:.3f})".format(*source)
    session = lindley.Session(policy)
    for trial in range(1, _TRIALS + 1):
        position = np.array(session.ask()["position"])
        signal = model.outcome({"sources": source[None]}, {"position": position})
        session.tell(outcome := float(signal.sample(random.key((seed + trial) % 2**32))))
        distance = np.linalg.norm(position - source)
        shown = "({:6.3f}, {:6.3f})".format(*position)
        table.add_row(str(trial), shown, f"{outcome:5.2f}", f"{distance:.3f}")
    return table
