"""Train, score and play, and keep each result in a folder so that it is worked out only once."""

import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from matplotlib.figure import Figure

import lindley
from lindley.live import atomic

_QUICKER = 32


class Recipe(NamedTuple):
    """How a policy is trained. The name is that of its file."""

    name: str
    model: lindley.Model
    method: Any
    steps: int | None = None
    seed: int = 0


class Rollout(NamedTuple):
    designs: list[dict[str, Any]]
    outcomes: list[Any]
    seconds: float  # in `ask` and `tell`


class Bench:
    def __init__(self, folder: Path, quick: bool) -> None:
        self.folder, self.quick = folder, quick
        folder.mkdir(parents=True, exist_ok=True)

    def size(self, full: int, least: int = 64) -> int:
        """A number of steps, rollouts or samples, cut down in quick mode."""
        return min(full, max(least, full // _QUICKER)) if self.quick else full

    def kept(self, name: str, work: Callable[[], Any]) -> Any:
        """What the work returns, in JSON's types."""
        if not (path := self.folder / f"{name}.json").exists():
            result = json.dumps(work())
            with atomic.replacing(path) as file:
                file.write(result.encode())
        return json.loads(path.read_text("utf-8"))

    def trained(self, recipe: Recipe) -> lindley.Policy:
        """The policy. Its record holds the processor's seconds, unless its training was resumed."""
        name, model, method, steps, seed = recipe
        path, checkpoint = (self.folder / f"{name}.{end}" for end in ("lindley", "checkpoint"))
        if not path.exists():
            resumed, started = checkpoint.exists(), time.process_time()
            steps = self.size(steps or 0, 200) or (200 if self.quick else None)
            policy = lindley.train(
                model, method=method, steps=steps, seed=seed, estimates=False, checkpoint=checkpoint
            )
            policy.record["seconds"] = None if resumed else time.process_time() - started
            policy.save(path)
            checkpoint.unlink()
        return lindley.load(path)

    def score(
        self, policy: lindley.Policy, model: lindley.Model, rollouts: int, **settings: Any
    ) -> dict[str, Any]:
        if "samples" in settings:
            settings["samples"] = self.size(settings["samples"], 4096)
        rollouts = self.size(rollouts)
        return lindley.evaluate(policy, model, rollouts=rollouts, seed=1, **settings).summary()

    def picture(self, name: str, figure: Figure, description: str) -> str:
        figure.savefig(self.folder / f"{name}.png", dpi=110, metadata={"Software": None})
        return f"![{description}]({name}.png)"


def play(policy: lindley.Policy, model: lindley.Model, theta: dict[str, Any], seed: int) -> Rollout:
    """One live session, with a simulated participant."""
    session, seconds = lindley.Session(policy, seed=seed), 0.0
    for key in jax.random.split(jax.random.key(seed), policy.trials):
        started = time.perf_counter()
        design = session.ask()
        seconds += time.perf_counter() - started
        shown = {name: np.asarray(value) for name, value in design.items()}
        outcome = model.outcome(theta, shown).sample(key).tolist()
        started = time.perf_counter()
        session.tell(outcome)
        seconds += time.perf_counter() - started
    return Rollout(session.designs, session.outcomes, seconds)


def participant(model: lindley.Model, seed: int) -> dict[str, Any]:
    keys = jax.random.split(jax.random.key(2**31 + seed), len(model.prior))
    return {
        name: model.prior[name].sample(key) for name, key in zip(model.prior, keys, strict=True)
    }


def panels(count: int, size: float = 3.2) -> tuple[Figure, Any]:
    """A figure with a row of axes."""
    figure = Figure((size * count + 0.6, size), layout="constrained")
    return figure, figure.subplots(1, count)


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header := list(header), ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bracket(score: dict[str, Any]) -> str:
    if score["estimator"] == "quadrature":
        return f"{score['lower']:.3f} ± {score['error']:.3f}"
    return f"{score['lower']:.3f} / {score['upper']:.3f} ± {score['error']:.3f}"


def training(policy: lindley.Policy) -> str:
    seconds = getattr(policy, "record", {}).get("seconds")
    return f"{seconds / 60:.1f} min" if seconds else ""
