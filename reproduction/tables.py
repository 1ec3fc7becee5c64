"""The paper's three tables, with lindley's default method and Greedy beside them."""

from collections.abc import Callable
from functools import cache, partial
from statistics import fmean
from typing import Any, NamedTuple

import lindley
from lindley import baselines
from reproduction import recipes
from reproduction.bench import Bench, Recipe, bracket, participant, play, table, training

SPCE = {"estimator": "contrastive", "samples": 500_000}
SHORT_SPCE = {"estimator": "contrastive", "samples": 5000}
QUADRATURE = {"estimator": "quadrature", "samples": 4096}

_TIMED = 3  # sessions


class Row(NamedTuple):
    name: str
    make: Callable[[], lindley.Policy]
    published: str = ""
    published_seconds: str = ""
    scoring: dict[str, Any] | None = None  # where it differs from the table's


def location_finding(bench: Bench) -> str:
    model, name = recipes.LOCATION, "location-finding"
    variational = partial(baselines.variational, model, steps=bench.size(5000), samples=16)
    unbounded = {"rollouts": 256, "estimator": "annealed", "samples": 16_384}
    rows = [
        Row("Random", partial(baselines.random, model), "8.303 / 8.322 ± 0.04", "0.0026"),
        Row("Fixed", fixed(bench, name, model), "8.838 / 8.914 ± 0.04", "0.0018"),
        Row("Variational", variational, "8.776 / 9.064 ± 0.14", "8,963", {"rollouts": 128}),
        Row("DAD", dad(bench, recipes.location_finding()), "10.926 / 12.382 ± 0.04", "0.047"),
        Row("Default", partial(lindley.load, name), scoring=unbounded),
        Row("Greedy", partial(lindley.Greedy, model), scoring=unbounded),
    ]
    return _table(bench, name, model, rows, {"rollouts": 2048, **SPCE})


def discounting(bench: Bench) -> str:
    model, name = recipes.DISCOUNTING, "discounting"
    rows = [
        Row("Kirby", baselines.kirby, "1.861 / 1.864 ± 0.008"),
        Row("Fixed", fixed(bench, name, model), "2.518 / 2.524 ± 0.008"),
        Row("Frye", baselines.frye, "3.500 / 3.513 ± 0.029", "0.090"),
        Row("Badapted", baselines.badapted, "4.454 / 4.536 ± 0.015", "25.3", {"rollouts": 1024}),
        Row("DAD", dad(bench, recipes.discounting()), "5.021 / 5.123 ± 0.015", "0.090"),
        Row("Default", partial(lindley.load, name)),
        Row("Greedy", partial(lindley.Greedy, model), scoring={"rollouts": 1024}),
    ]
    return _table(bench, name, model, rows, {"rollouts": 10_000, **SHORT_SPCE})


def death_process(bench: Bench) -> str:
    model, name = recipes.DEATH, "death-process"
    few = {"rollouts": 1024}
    rows = [
        Row("Fixed", fixed(bench, name, model), "2.023 ± 0.007"),
        Row("Variational", partial(death_variational, bench), "2.076 ± 0.034", "1,935", few),
        Row("DAD", dad(bench, recipes.death_process()), "2.113 ± 0.008", "0.0051"),
        Row("Default", partial(lindley.load, name)),
        Row("Greedy", partial(lindley.Greedy, model), scoring={"rollouts": 2048}),
    ]
    return _table(bench, name, model, rows, {"rollouts": 10_000, **QUADRATURE})


def death_variational(bench: Bench) -> lindley.Policy:
    return baselines.variational(recipes.DEATH, steps=bench.size(5000), samples=8, rate=1e-2)


def fixed(bench: Bench, name: str, model: lindley.Model) -> Callable[[], lindley.Policy]:
    return partial(bench.trained, Recipe(f"{name}-fixed", model, "fixed"))


def dad(bench: Bench, recipe: Recipe) -> Callable[[], lindley.Policy]:
    return partial(bench.trained, recipe)


def _table(
    bench: Bench, name: str, model: lindley.Model, rows: list[Row], scoring: dict[str, Any]
) -> str:
    def cells(row: Row) -> list[str]:
        policy, stem = cache(row.make), f"{name}-{row.name.lower()}"

        def score() -> dict[str, Any]:
            found = bench.score(policy(), model, **{**scoring, **(row.scoring or {})})
            return {**found, "training": training(policy())}

        def seconds() -> float:
            return fmean(
                play(policy(), model, participant(model, i), i).seconds for i in range(_TIMED)
            )

        ours, deployed = bench.kept(f"{stem}-score", score), bench.kept(f"{stem}-seconds", seconds)
        sizes = f"{ours['rollouts']:,}", ours["training"]
        return [
            row.name,
            row.published,
            bracket(ours),
            *sizes,
            row.published_seconds,
            f"{deployed:.2g}",
        ]

    header = ["Policy", "Published", "Ours", "Rollouts", "Training", "Published s", "Our s"]
    return table(header, map(cells, rows))
