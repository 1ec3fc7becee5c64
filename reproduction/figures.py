"""The paper's figures."""

from functools import partial
from typing import Any

import jax
import numpy as np
from scipy.special import entr, softmax

import lindley
from lindley import baselines, plots
from reproduction import recipes, tables
from reproduction.bench import Bench, Rollout, panels, participant, play, table

_SOURCES = np.array([[-0.7, 0.9], [0.8, -0.4]])
_REPEATS = 30
_RATE, _RATES = 1.5, np.linspace(0.0025, 5, 1000)


def signal(bench: Bench) -> str:
    figure, axes = panels(1)
    grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 301)] * 2), -1)

    def mean(position: jax.Array) -> jax.Array:
        return recipes.LOCATION.outcome({"sources": _SOURCES}, {"position": position}).mean

    heat = axes.contourf(*grid.transpose(2, 0, 1), jax.vmap(jax.vmap(mean))(grid), 14)
    figure.colorbar(heat, label="Log intensity")
    axes.set_aspect("equal")
    return bench.picture("signal", figure, "The signal of two sources")


def rollouts(bench: Bench) -> str:
    policies = {
        "DAD": bench.trained(recipes.location_finding()),
        "Default": lindley.load("location-finding"),
    }
    figure, row = panels(len(policies), 3.8)
    for (name, policy), axes in zip(policies.items(), row, strict=True):
        plots.designs(*play(policy, recipes.LOCATION, {"sources": _SOURCES}, 0)[:2], axes=axes)
        axes.scatter(*_SOURCES.T, 120, "black", "+", linewidths=1, zorder=3)
        axes.set(title=name, aspect="equal", xlim=(-2.5, 2.5), ylim=(-2.5, 2.5))
    return bench.picture("rollouts", figure, "Each policy's designs, around two marked sources")


def modes(bench: Bench) -> str:
    """Posteriors on the line, after one trial and after both."""
    model, policy = recipes.LINE, bench.trained(recipes.line())
    figure, row = panels(3)
    places = np.linspace(-3, 3, 1201)
    for seed, axes in enumerate(row):
        theta = participant(model, seed)
        rollout = play(policy, model, theta, seed)
        densities = _densities(model, "sources", places.reshape(-1, 1, 1), rollout)
        for label, density in zip(["Prior", "One trial", "Two trials"], densities, strict=True):
            axes.plot(places, density, label=label)
        axes.axvline(theta["sources"].item(), color="black", linestyle="--", linewidth=1)
        axes.set(xlabel="Source", ylabel="Density")
    row[0].legend(frameon=False)
    return bench.picture("modes", figure, "Posteriors with several modes; the truth is dashed")


def infections(bench: Bench) -> str:
    """Rollouts of the death process at one rate. The gain is the fall in entropy, as in D.3."""
    model = recipes.DEATH
    searched = model.replace(design={"time": lindley.Real(0.01, 4)})
    sizes = {"particles": bench.size(1000, 200), "simulations": bench.size(1000, 100)}
    policies = {
        "Fixed": (tables.fixed(bench, "death-process", model), "1.678"),
        "Variational": (partial(tables.death_variational, bench), "1.719"),
        "SeqBED": (partial(baselines.seqbed, searched, **sizes), "1.590"),
        "DAD": (tables.dad(bench, recipes.death_process()), "1.779"),
    }

    def run(make: Any, count: int) -> list[Rollout]:
        policy = make()
        return [play(policy, model, {"rate": _RATE}, seed) for seed in range(count)]

    figure, axes = panels(1, 4)
    rows = []
    for name, (make, published) in policies.items():
        count = 1 if name == "SeqBED" else _REPEATS
        plays = [
            Rollout(*own)
            for own in bench.kept(f"infections-{name.lower()}", partial(run, make, count))
        ]
        priors, *_, lasts = np.stack([_densities(model, "rate", _RATES, own) for own in plays], 1)
        gains = (entr(priors) - entr(lasts)) @ np.gradient(_RATES)
        axes.plot(_RATES, lasts[0], label=name)
        spread = f"{gains.mean():.2f}, sd {gains.std(ddof=1):.2f}" if count > 1 else ""
        rows.append([name, published, f"{gains[0]:.3f}", spread, f"{plays[0].seconds:.2g}"])
    axes.axvline(_RATE, color="black", linestyle="--", linewidth=1)
    axes.set(xlabel="Infection rate", ylabel="Density", xlim=(0.8, 2.6))
    axes.legend(frameon=False)
    picture = bench.picture("infections", figure, "Each policy's posterior; the truth is dashed")
    return (
        table(["Policy", "Published", "Ours", f"Mean of {_REPEATS}", "Our s"], rows)
        + f"\n\n{picture}"
    )


def _densities(model: lindley.Model, name: str, grid: np.ndarray, rollout: Rollout) -> np.ndarray:
    """A lone parameter's density on an even grid: at first, and after each trial."""

    def terms(value: Any) -> list[jax.Array]:
        shown = ({n: np.asarray(x) for n, x in design.items()} for design in rollout.designs)
        trials = zip(shown, rollout.outcomes, strict=True)
        own = [model.outcome({name: value}, design).log_prob(y) for design, y in trials]
        return [model.prior[name].log_prob(value).sum(), *own]

    return softmax(np.cumsum(jax.vmap(terms)(grid), 0, float), 1) / np.gradient(grid.ravel())
