"""The paper's ablations: the gradients, seeds and horizons. And one on the likelihood."""

from functools import partial
from statistics import fmean, stdev
from typing import Any

import jax
import numpy as np

import lindley
from lindley.compute.bounds import Contrastive
from lindley.compute.panel import Panel, standard_error
from reproduction import recipes
from reproduction.bench import Bench, Recipe, bracket, panels, participant, play, table, training
from reproduction.tables import SHORT_SPCE, SPCE

_GRADIENTS = {
    "enumerated": "4.068 / 4.090 ± 0.012",
    "score": "4.037 / 4.058 ± 0.013",
    "stepwise": "",
}
_SEEDS, _SEED_STEPS = 3, 800
_HORIZONS = 25, 30, 35
_DRAWN = 20  # rollouts in a picture of designs


def likelihoods(bench: Bench) -> str:
    """Frye's row, when participants follow the appendix's likelihood and not the code's."""
    models = {"code": recipes.DISCOUNTING, "appendix": lindley.models.discounting(appendix=True)}

    def measure() -> list[list[str]]:
        panel = Panel(models["appendix"], 20, bench.size(10_000), jax.random.key(1))
        groups, rows = list(panel.play(lindley.baselines.frye())), []
        for name, model in models.items():
            gains = Panel(model, 20, 64, jax.random.key(1)).gains(Contrastive(5000), groups)[0]
            rows.append(["appendix", name, f"{gains.mean():.3f} ± {standard_error(gains):.3f}"])
        return rows

    return table(["Simulated by", "Scored by", "Frye's sPCE"], bench.kept("likelihoods", measure))


def gradients(bench: Bench) -> str:
    figure, row = panels(len(_GRADIENTS))
    rows = []
    for (gradient, published), axes in zip(_GRADIENTS.items(), row, strict=True):
        recipe = recipes.short_discounting(gradient)
        policy, model = bench.trained(recipe), recipe.model
        score = _score(bench, recipe, rollouts=10_000, **SHORT_SPCE)
        rows.append([gradient, published, bracket(score), training(policy)])
        for seed in range(_DRAWN):
            designs = play(policy, model, participant(model, seed), seed).designs
            delays, amounts = np.array([[d["delay"], d["amount"]] for d in designs]).T
            axes.scatter(delays, amounts, 12, np.arange(len(designs)))
        axes.set(title=gradient, xscale="log", xlabel="Delay (days)", ylabel="Amount today")
        axes.sharex(row[0])
        axes.sharey(row[0])
        axes.autoscale()
    picture = bench.picture("gradients", figure, "The designs of each network; later is lighter")
    return table(["Gradient", "Published", "Ours", "Training"], rows) + f"\n\n{picture}"


def seeds(bench: Bench) -> str:
    """Runs that are shorter than the table's."""
    runs = [
        recipes.location_finding(seed)._replace(name=f"seed-{seed}", steps=_SEED_STEPS)
        for seed in range(1, 1 + _SEEDS)
    ]
    scores = [_score(bench, recipe, rollouts=256, **SPCE) for recipe in runs]
    ends = [[score[end] for score in scores] for end in ("lower", "upper")]
    ours = " / ".join(f"{fmean(own):.2f} ± {stdev(own) / len(own) ** 0.5:.2f}" for own in ends)
    rows = [
        ["Published", "16", "10.91 ± 0.014 / 12.47 ± 0.046", ""],
        ["Ours", str(len(runs)), ours, training(bench.trained(runs[0]))],
    ]
    return table(["", "Runs", "Mean and its error over runs", "Training, each"], rows)


def horizons(bench: Bench) -> str:
    score = partial(_score, bench, recipes.location_finding(), rollouts=512, **SPCE)
    return table(["Trials", "Ours"], ([str(n), bracket(score(trials=n))] for n in _HORIZONS))


def _score(bench: Bench, recipe: Recipe, **settings: Any) -> dict[str, Any]:
    name = f"{recipe.name}-for-{settings.get('trials', recipe.model.trials)}-trials"
    return bench.kept(name, lambda: bench.score(bench.trained(recipe), recipe.model, **settings))
