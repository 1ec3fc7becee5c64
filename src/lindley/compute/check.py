"""Find a model's faults before any time is spent on it, and summarise what it simulates."""

from dataclasses import dataclass
from warnings import warn

import numpy as np

from lindley.compute.model import Model, require_model
from lindley.compute.traits import PROBES, Probe, require_sound
from lindley.errors import ModelError
from lindley.live.random_policy import RandomPolicy
from lindley.live.wording import Wording

_NOTHING = 1e-3  # nats: a best trial that gives less than this gives nothing
_WASTED = 0.9  # the share of useless designs that deserves a warning


@dataclass(frozen=True)
class Check:
    """What a sound model simulates, as rows of a label and a text, and any causes for doubt."""

    summary: dict[str, str]
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        rows = [f"{label}: {text}" for label, text in self.summary.items()]
        return "\n".join([*rows, *(f"Warning: {warning}" for warning in self.warnings)])


def check(model: Model) -> Check:
    """Simulate a model. Raises ModelError, naming the cause, if it cannot serve an experiment."""
    survey, traits = require_model(model).survey, model.traits
    require_sound(model, survey.trials)
    Wording(RandomPolicy(model.space, traits.outcome_space, 1), model.question, model.answers)
    unread = model.unread
    if set(model.design) <= set(unread["design"]):
        raise ModelError(
            f"The outcome does not depend on the design ({', '.join(model.design)}), "
            "so there is nothing to choose. Use the design in outcome()."
        )
    if set(model.targets) <= set(unread["theta"]):
        raise ModelError(
            f"The outcome does not depend on {', '.join(model.targets)}, "
            "so there is nothing to learn. Use the parameters in outcome()."
        )
    if survey.gain < _NOTHING:
        raise ModelError(
            f"No design tells the parameters apart: the best trial gives {survey.gain:.1g} nats. "
            f"Simulated outcomes: {_outcomes(model, survey.trials)}. If they are saturated, check "
            "that the design and the prior are in the same units, such as dB against linear."
        )
    nouns = {"design": "design field", "theta": "parameter"}
    warnings = [
        f"The outcome does not depend on the {nouns[kind]} {name!r}."
        for kind, names in unread.items()
        for name in names
    ]
    if model.space.bounded.all() and survey.useless > _WASTED:
        warnings.append(
            f"{survey.useless:.0%} of random designs tell almost nothing. Check the design's range "
            "and units against the prior's."
        )
    summary = {
        "Outcome": str(traits.outcome_space),
        f"In {PROBES:,} trials at informative designs": _outcomes(model, survey.trials),
        "Best first design found": model.describe_design(survey.designs[0]),
        "Its information": f"about {survey.gain:.3g} nats",
        "Targets": ", ".join(model.targets),
    }
    return Check(summary, tuple(warnings))


def require_usable(model: Model) -> None:
    """Run the check, and pass on its doubts as Python warnings."""
    for text in check(model).warnings:
        warn(text, stacklevel=3)


def _outcomes(model: Model, trials: Probe) -> str:
    values, counts = np.unique(trials.outcomes, return_counts=True)
    if len(values) <= 8:
        shares = counts / counts.sum()
        return ", ".join(f"{x:.6g} in {share:.1%}" for x, share in zip(values, shares, strict=True))
    low, median, high = np.quantile(trials.outcomes, [0.05, 0.5, 0.95])
    return f"median {median:.6g}, with 90% from {low:.6g} to {high:.6g}"
