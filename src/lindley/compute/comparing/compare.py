"""Compare policies before any data are collected."""

import time
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from jax import random

from lindley import baselines as usual
from lindley import limits
from lindley.compute.comparing.comparison import Comparison, Result
from lindley.compute.comparing.tracking import track
from lindley.compute.evaluate import notes_on, require_match, require_room, tight_estimator
from lindley.compute.model import Model, require_model
from lindley.compute.panel import Panel
from lindley.compute.simulate import Rollouts
from lindley.compute.training.train import train
from lindley.errors import SettingError
from lindley.estimate import element_name
from lindley.live.policy import Policy
from lindley.live.session import Session
from lindley.progress import Report, reporting

_EVERY_TRIAL = 20  # a longer experiment has its information measured at a dozen lengths
_LEAST_SHARE = 0.25  # of the samples: a shorter history holds less, so fewer bracket it as well
_TIMED = 3  # sessions


def compare(
    policies: Policy | Mapping[str, Policy],
    model: Model,
    *,
    baselines: bool = True,
    truth: Model | None = None,
    trials: int | None = None,
    rollouts: int = 256,
    seed: int = 0,
    progress: bool | Report | None = None,
) -> Comparison:
    """Run policies on the same simulated participants. The first is held against the rest.

    Args:
        policies: One policy, or several by name.
        model: What the experimenter assumes. Baselines and estimates use it.
        baselines: Whether to add random, fixed and greedy design.
        truth: The model that participants really follow, such as `model.replace(prior=...)`.
        trials: The length of the experiment, if it is not the first policy's horizon.
        rollouts: The number of simulated participants.
        progress: Whether to show a progress bar. By default, at a terminal or in a notebook.
    """
    named = dict(policies) if isinstance(policies, Mapping) else {"policy": policies}
    if not named or not all(isinstance(name, str) for name in named):
        raise SettingError(f"Give one or more policies, named by text, not {list(named)!r:.80}.")
    truth = _true_model(require_model(model), truth)
    for policy in named.values():
        require_match(policy, model)
        require_match(policy, truth)
    trials = _common_horizon(named, trials)
    rollouts = require_room(truth, trials, rollouts)
    seed = limits.whole("seed", seed, limits.SEED, least=0)
    makers = {
        "random": lambda: usual.random(model, trials),
        "fixed": lambda: train(
            model, trials, method="fixed", seed=seed, estimates=False, progress=False
        ),
        "greedy": lambda: usual.greedy(model, trials, seed=seed),
    }
    names, results = list({**named, **(makers if baselines else {})}), {}
    with reporting(progress, "Comparing") as report:
        for done, name in enumerate(names):
            report(done, len(names), name)
            policy = named.get(name) or makers[name]()
            with (model if model.traits.double else truth).precision():
                results[name] = _measure(policy, model, truth, trials, rollouts, seed)
        report(len(names), len(names), "")
    shapes = model.latent.shapes
    numbers = [element_name(name, at) for name in shapes for at in np.ndindex(shapes[name])]
    return Comparison(results, numbers, model.targets, truth is not model)


def _common_horizon(named: Mapping[str, Policy], trials: int | None) -> int:
    lengths = {name: policy.horizon(trials) for name, policy in named.items()}
    first = next(iter(lengths.values()))
    if min(lengths.values()) < first:
        raise SettingError(f"The policies' horizons are {lengths}. Say which to use, with trials=.")
    return first


def _true_model(model: Model, truth: Model | None) -> Model:
    if truth is None:
        return model
    ours, theirs = model.latent.shapes, require_model(truth).latent.shapes
    if ours != theirs:
        raise SettingError(f"The true model's parameters must be {ours}, not {theirs}.")
    if list(ours) == list(theirs) and model.targets == truth.targets:
        return truth
    return truth.replace(prior={name: truth.prior[name] for name in ours}, targets=model.targets)


def _measure(
    policy: Policy, model: Model, truth: Model, trials: int, rollouts: int, seed: int
) -> Result:
    panel = Panel(truth, trials, rollouts, random.key(seed))
    groups = list(panel.play(policy))
    estimator = tight_estimator(panel, groups)
    marks = trials if trials <= _EVERY_TRIAL else 12
    lengths = np.linspace(0, trials, 1 + marks)[1:].round().astype(int)
    gains = []
    for length in lengths.tolist():
        samples = round(estimator.samples * max(_LEAST_SHARE, length / trials))
        gains.append(panel.gains(replace(estimator, samples=samples, trials=length), groups))
    errors, covered = track(model, truth, random.fold_in(random.key(seed), 2**31 + 3), groups)
    return Result(
        lengths,
        np.stack(gains)[..., :rollouts],
        np.sqrt((errors[:rollouts] ** 2).mean(0)),
        covered[:rollouts].mean(0),
        _seconds(policy, groups[0]),
        notes_on(policy, groups, estimator, gains[-1]),
    )


def _seconds(policy: Policy, rollouts: Rollouts) -> float:
    """The mean time of a live trial, as sessions replay some simulated outcomes."""
    seconds = []
    for outcomes in np.moveaxis(np.asarray(rollouts.outcomes), -1, 0)[:_TIMED]:
        session = Session(policy, trials=len(outcomes), seed=0)
        for outcome in map(policy.outcome_space.to_python, outcomes):
            started = time.perf_counter()
            session.ask()
            session.tell(outcome)
            seconds.append(time.perf_counter() - started)
    return float(np.mean(seconds))
