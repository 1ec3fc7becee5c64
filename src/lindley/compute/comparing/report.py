"""A comparison as one HTML page."""

import base64
import io
import os
from html import escape

from matplotlib.figure import Figure

from lindley import plots
from lindley.compute.comparing.comparison import Comparison, figure
from lindley.live import atomic

_MOST_PLOTTED = 12  # numbers of a theta
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Policies compared</title>
<style>
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: auto; padding: 1rem }
  img { max-width: 100% }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { padding: .2rem .8rem; border-bottom: 1px solid #ddd; text-align: right }
  tbody th { text-align: left }
</style>
<h1>Policies compared</h1>"""


def save(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    information = Figure((7, 4), layout="constrained")
    plots.information(comparison, information.add_subplot())
    numbers = comparison.numbers[:_MOST_PLOTTED]
    errors = Figure((8, 3 * -(-len(numbers) // 2)), layout="constrained")
    for place, number in enumerate(numbers, 1):
        plots.error(comparison, number, errors.add_subplot(-(-len(numbers) // 2), 2, place))
    parts = [
        _HEAD,
        f"<p>{escape(comparison.setting)}</p>",
        "<ul>",
        *(f"<li>{escape(line)}</li>" for line in comparison.verdicts + comparison.notes),
        "</ul>",
        "<h2>Information</h2>",
        "<p>The true figure lies between the lower and upper bounds, give or take the standard "
        "error. Trials saved are those that the first policy needs fewer, to learn as much.</p>",
        comparison.table.to_html(float_format=figure, border=0),
        _image(information, "Information against the number of trials, for each policy"),
        "<h2>Estimates</h2>",
        "<p>The error of the posterior mean, and how often the interval holds the truth.</p>",
        comparison.estimates.to_html(float_format=figure, border=0),
        _image(errors, "Each parameter's RMS error against the number of trials"),
    ]
    with atomic.replacing(path) as file:
        file.write("\n".join(parts).encode())


def _image(plot: Figure, description: str) -> str:
    plot.savefig(picture := io.BytesIO(), format="png", dpi=150, metadata={"Software": None})
    data = base64.b64encode(picture.getvalue()).decode()
    return f'<p><img alt="{escape(description)}" src="data:image/png;base64,{data}"></p>'
