"""Score a policy: bracket the information that it is expected to gain."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from jax import random

from lindley import limits
from lindley.compute.bounds import ESTIMATORS, Annealed, Contrastive, Sequential
from lindley.compute.bounds.annealed import CHAINS
from lindley.compute.bounds.base import Estimator
from lindley.compute.model import Model, require_model
from lindley.compute.panel import Panel, gap, standard_error
from lindley.compute.simulate import Rollouts
from lindley.errors import SettingError
from lindley.live.policy import Policy
from lindley.progress import Report, reporting
from lindley.score import Score

_ROLLOUTS = 1024
_PILOT_GROUPS = 4
_WORK = 2.4e11  # the most that "auto" spends on a default panel: half a minute on two cores


def evaluate(
    policy: Policy,
    model: Model,
    *,
    estimator: str = "auto",
    trials: int | None = None,
    rollouts: int = _ROLLOUTS,
    samples: int | None = None,
    seed: int = 0,
    progress: bool | Report | None = None,
) -> Score:
    """Bracket a policy's expected information gain about the model's targets, in nats.

    Args:
        model: The model that the policy was trained on, or another with the same design fields.
        estimator: "contrastive", "adaptive", "sequential", "annealed" or "quadrature". "auto"
            picks a tight one.
        trials: The length of the experiment, if it is not the policy's own horizon.
        rollouts: The number of simulated participants.
        samples: A named estimator's contrastive samples, temperatures or points.
        seed: Fixes the participants, whatever the policy.
        progress: Whether to show a progress bar. By default, at a terminal or in a notebook.
    """
    require_match(policy, require_model(model))
    trials = policy.horizon(trials)
    rollouts = require_room(model, trials, rollouts)
    seed = limits.whole("seed", seed, limits.SEED, least=0)
    chosen = _named(estimator, samples)
    with model.precision(), reporting(progress, "Scoring") as report:
        panel = Panel(model, trials, rollouts, random.key(seed))
        if chosen:
            chosen = chosen.fitted(
                policy, model, trials, random.fold_in(random.key(seed), 2**31 + 2)
            )
        groups, terms = [], []
        for group in panel.play(policy):
            groups.append(group)
            report(len(groups), 2 * panel.groups, "simulating")
        chosen = chosen or tight_estimator(panel, groups)
        for term in panel.bracket(chosen, groups):
            terms.append(term)
            report(panel.groups + len(terms), 2 * panel.groups, chosen.name)
    gains = np.concatenate(terms, 1)[:, :rollouts]
    notes = notes_on(policy, groups, chosen, gains)
    means, errors = gains.mean(1).tolist(), map(standard_error, gains)
    return Score(*means, *errors, chosen.name, chosen.samples, trials, rollouts, notes, gains)  # type: ignore[call-arg]


def require_match(policy: Policy, model: Model) -> None:
    if not isinstance(policy, Policy):
        raise SettingError(
            f"A policy is needed, not {policy!r:.80}. Read one with lindley.load(path)."
        )
    if mismatch := policy.space.mismatch(model.space):
        raise SettingError(f"The policy's designs do not fit this model: {mismatch}.")
    ours, theirs = policy.outcome_space, model.traits.outcome_space
    if not ours.covers(theirs):
        raise SettingError(f"The policy takes an outcome that is {ours}; the model's is {theirs}.")


def require_room(model: Model, trials: int, rollouts: int) -> int:
    """The checked number of rollouts."""
    rollouts = limits.whole("rollouts", rollouts, limits.ROLLOUTS, least=2)
    if rollouts * trials * (model.space.size + model.traits.outcome_space.size) > limits.SIMULATED:
        raise SettingError(f"{rollouts:,} rollouts of {trials} trials would not fit in memory.")
    return rollouts


def _named(estimator: str, samples: int | None) -> Estimator | None:
    if estimator == "auto":
        if samples is not None:
            raise SettingError("samples needs a named estimator, such as estimator='contrastive'.")
        return None
    if estimator not in list(ESTIMATORS):
        raise SettingError(f"estimator must be one of {['auto', *ESTIMATORS]}, not {estimator!r}.")
    sizes: list[Any] = [] if samples is None else [limits.whole("samples", samples, limits.SAMPLES)]
    return ESTIMATORS[estimator](*sizes)


def _wanted_gap(gains: np.ndarray) -> float:
    return max(0.005, min(0.12, 0.006 * gains[0].mean()))


def tight_estimator(
    panel: Panel, groups: Sequence[Rollouts]
) -> Contrastive | Annealed | Sequential:
    """Try estimators of rising cost on a few rollouts, until one is tight or the budget is met."""
    pilot = groups[:_PILOT_GROUPS]
    most = _WORK / (_ROLLOUTS * (panel.trials * panel.model.cost + 40 * panel.model.latent.size))
    gains = panel.gains(Contrastive(2**14), pilot)
    if gap(gains) <= _wanted_gap(gains):
        return Contrastive(2**16)
    steps, most_steps = 256, max(1024, int(most / CHAINS))
    while True:
        gains = panel.gains(Annealed(steps), pilot)
        if (excess := gap(gains) / _wanted_gap(gains)) <= 1:
            return Annealed(steps)
        if excess <= 3:  # near the end the gap falls at least as fast as the steps rise
            return Annealed(min(int(1.2 * excess * steps), most_steps))
        if 4 * steps >= most_steps:
            break
        steps *= 4
    hoped = gap(gains) * steps / most_steps
    if hoped > 3 * _wanted_gap(gains) and gap(panel.gains(Sequential(), pilot)) < hoped:
        return Sequential()
    return Annealed(most_steps)


def notes_on(
    policy: Policy, groups: Sequence[Rollouts], estimator: Estimator, gains: np.ndarray
) -> tuple[str, ...]:
    """What the reader of a score must know."""
    return *_bracket_notes(estimator, gains), *_range_notes(policy, groups)


def _bracket_notes(estimator: Estimator, gains: np.ndarray) -> list[str]:
    if estimator.saturated(gains):
        ceiling = math.log(estimator.samples + 1)
        return [f"The lower bound is saturated: it cannot pass {ceiling:.1f}. Try 'annealed'."]
    if not gap(gains) <= max(0.05, 4 * _wanted_gap(gains)):
        return [f"The bracket is loose. More than {estimator.samples:,} samples would narrow it."]
    return []


def _range_notes(policy: Policy, groups: Sequence[Rollouts]) -> list[str]:
    """Name the bounds on which most designs sit."""
    space, notes = policy.space, []
    designs = np.concatenate(
        [np.asarray(g.designs).swapaxes(1, 2) for g in groups[:_PILOT_GROUPS]], 1
    )
    for name, where in space.slices.items():
        field = space.fields[name]
        for side in ("low", "high"):
            bound = getattr(field, side, math.inf)
            share = np.isclose(designs[..., where], bound, 1e-6, 1e-30).mean()
            if share > 0.5 and field.count > 4:
                notes.append(
                    f"{share:.0%} of {name!r} is {bound:g}: that {side} bound is limiting."
                )
    return notes
