"""Plots. Each draws on the Matplotlib axes that it is given, or on new ones, and returns them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lindley.errors import SettingError
from lindley.estimate import element_name
from lindley.live.network_policy import NetworkPolicy
from lindley.live.table import cells

if TYPE_CHECKING:
    from lindley.compute.comparing.comparison import Comparison
    from lindley.compute.posterior import Posterior


def training(policy: NetworkPolicy, axes: Axes | None = None) -> Axes:
    """The validation score over a policy's training. Each fresh start has a line of its own."""
    if not (curve := getattr(policy, "record", {}).get("curve")):
        raise SettingError("This policy has no training curve: lindley.train did not make it.")
    axes = _labelled(axes, "Steps", "Information, at least (nats)")
    ends = [i + 1 for i, point in enumerate(curve) if "started" in point.get("action", "")]
    for part in np.split(np.array([[p["steps"], p["nats"]] for p in curve]), ends):
        axes.plot(*part.T, "o-", color="C0")
    return axes


def information(comparison: "Comparison", axes: Axes | None = None) -> Axes:
    """Each policy's information against the number of trials. Its bracket is shaded."""
    axes, lines = _labelled(axes, "Trials", "Information (nats)"), []
    for result in comparison.results.values():
        lengths, (lower, upper) = [0, *result.lengths], np.vstack([[0, 0], result.information]).T
        lines += axes.plot(lengths, lower)
        axes.fill_between(lengths, lower, upper, color=lines[-1].get_color(), alpha=0.25, lw=0)
    axes.legend(lines, list(map(_literal, comparison.results)), frameon=False)
    return axes


def error(comparison: "Comparison", parameter: str, axes: Axes | None = None) -> Axes:
    """Each policy's RMS error in one parameter, against the number of trials."""
    column = _chosen({name: i for i, name in enumerate(comparison.numbers)}, parameter)
    axes, lines = _labelled(axes, "Trials", f"RMS error in {parameter}"), []
    for result in comparison.results.values():
        lines += axes.semilogy(1 + np.arange(comparison.trials), result.errors[:, column])
    axes.legend(lines, list(map(_literal, comparison.results)), frameon=False)
    return axes


def designs(
    designs: Sequence[Mapping[str, Any]],
    outcomes: Sequence[Any],
    x: str | None = None,
    y: str | None = None,
    axes: Axes | None = None,
) -> Axes:
    """One history's designs, in order, coloured by their outcomes.

    Args:
        x, y: Fields, such as "delay" or "position[0]", or "trial". By default the design's first
            two, or the trial and its only one.
    """
    if not len(designs) or len(designs) != len(outcomes):
        raise SettingError(f"There are {len(designs)} designs and {len(outcomes)} outcomes.")
    rows = [{n: c for field in row.items() for n, c in cells(*field)} for row in designs]
    columns = {"trial": [*range(1, len(rows) + 1)]} | {n: [r[n] for r in rows] for n in rows[0]}
    usual = list(columns)[:3][-2:]
    x, y = x or usual[0], y or usual[1]
    places = [
        [_literal(v) if isinstance(v, str) else v for v in _chosen(columns, n)] for n in (x, y)
    ]
    axes, shades = _labelled(axes, x, y), np.reshape(outcomes, (len(rows), -1)).mean(1)
    axes.plot(*places, color="0.8", linewidth=1, zorder=1)
    dots = axes.scatter(places[0], places[1], c=shades, cmap="coolwarm", edgecolors="0.3", zorder=2)
    if len(set(shades)) <= 5:
        axes.legend(*dots.legend_elements(), title="Outcome", frameon=False)
    else:
        axes.figure.colorbar(dots, ax=axes, label="Outcome")
    return axes


def posterior(
    fit: "Posterior", x: str | None = None, y: str | None = None, axes: Axes | None = None
) -> Axes:
    """A histogram of one parameter, by default the first, or the draws of two."""
    if not hasattr(fit, "draws"):
        raise SettingError(
            "Only a posterior has draws to plot. "
            "Use lindley.posterior(model, session.designs, session.outcomes)."
        )
    columns = {
        element_name(name, place): draws[(..., *place)]
        for name, draws in fit.draws.items()
        for place in np.ndindex(draws.shape[1:])
    }
    first = _chosen(columns, x := x or next(iter(columns)))
    axes = _labelled(axes, x, y or "Density")
    if y:
        axes.scatter(first, _chosen(columns, y), s=4, alpha=0.15, linewidths=0)
    else:
        whole = first.dtype.kind == "i" and np.ptp(first) < 100
        bins = (np.arange(first.min(), first.max() + 2) - 0.5).tolist() if whole else 80
        axes.hist(first, bins, density=True)
    return axes


def _labelled(axes: Axes | None, x: str, y: str) -> Axes:
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(layout="constrained").add_subplot()
    axes.set(xlabel=_literal(x), ylabel=_literal(y))
    axes.spines[["top", "right"]].set_visible(False)
    if x.lower() in ("trial", "trials"):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return axes


def _chosen(columns: Mapping[str, Any], name: str) -> Any:
    if name not in columns:
        raise SettingError(f"There is no {name!r} to plot. The names are {list(columns)}.")
    return columns[name]


def _literal(text: str) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return text.replace("$", r"\$")
