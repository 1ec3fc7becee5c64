"""Train a policy."""

import dataclasses
import math
import os
from importlib.metadata import version

import numpy as np
from jax import random

from lindley import limits
from lindley.compute.check import require_usable
from lindley.compute.evaluate import evaluate
from lindley.compute.model import Model, require_model
from lindley.compute.training.estimates import with_estimator
from lindley.compute.training.journal import Journal
from lindley.compute.training.learner import Learner
from lindley.compute.training.methods import Method, resolve
from lindley.compute.training.schedule import Run
from lindley.compute.training.table import tabled, worth_tabling
from lindley.compute.training.validation import Validator, clearly_above
from lindley.errors import SettingError
from lindley.live.network_policy import NetworkPolicy
from lindley.progress import Report, reporting
from lindley.version import __version__

_SCORED_ROLLOUTS = 512
_JURY = 2048  # participants, who can tell a table from a network by a few hundredths of a nat
_STEPS_PER_ROUND, _MOST_ROUNDS = 250, 20  # of the estimator's training, against the policy's


def train(
    model: Model,
    trials: int | None = None,
    *,
    method: str | Method = "default",
    effort: float = 1.0,
    steps: int | None = None,
    seed: int = 0,
    estimates: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | Report | None = None,
) -> NetworkPolicy:
    """Train a policy for an experiment. The model is checked first.

    Args:
        trials: The length of the experiment, if the model does not give it.
        method: "default", "fixed" (a design that does not adapt), "paper", "paper-score",
            "paper-enumerated", or a `Paper` with settings of its own.
        effort: Trades time for quality: 0.25 trains for about a quarter as long, and 4 trains a
            larger network for two to four times as long.
        steps: An exact number of gradient steps, in place of one that is fitted to the model.
            The network is then kept, even if a table would do better.
        seed: The same seed gives the same policy on the same machine.
        estimates: Whether to train the network behind `Session.estimate` too.
        checkpoint: A file to keep the run in. If it is there, the run resumes, to the same policy.
        progress: Whether to show a progress bar. By default, at a terminal or in a notebook.
    """
    trials = require_model(model).horizon(trials)
    steps = None if steps is None else limits.whole("steps", steps, limits.STEPS)
    if (effort := limits.positive("effort", effort)) > limits.EFFORT:
        raise SettingError(f"effort must be at most {limits.EFFORT:,}, not {effort:g}.")
    if steps is not None and effort != 1:
        raise SettingError("Give steps or effort, not both: each sets the length of the run.")
    seed = limits.whole("seed", seed, limits.SEED, least=0)
    chosen = resolve(method).at(effort)
    with reporting(progress, "Training") as report, model.precision():
        learner = Learner(model, trials, chosen)
        require_usable(model)
        settings = {
            "method": {"name": chosen.name, **dataclasses.asdict(chosen)},  # type: ignore[call-overload]
            "effort": effort,
            "seed": seed,
            "model": {"fingerprint": model.traits.fingerprint, "targets": list(model.targets)},
        }
        identity = {**settings, "trials": trials, "steps": steps, "lindley version": __version__}
        journal = Journal(checkpoint, identity, learner.fresh(np.random.default_rng(0)))
        key = random.fold_in(random.key(seed), 2**31)
        step_key, validation_key, estimate_key, table_key = random.split(key, 4)
        validator = Validator(model, trials, validation_key)
        run = Run(learner, validator, steps, step_key, report, journal, effort)
        trained = run.finish(np.random.default_rng(seed))
        policy = learner.policy(trained.position.weights)
        if chosen.tables and steps is None and worth_tabling(model, trained.nats):
            report(run.taken, run.taken, "trying a table")
            table = tabled(policy, model, table_key)
            jury = Validator(model, trials, validation_key, _JURY)
            if clearly_above(gains := jury(table), jury(policy)):
                policy = table
                run.note(gains, action="replaced by a table")
        if estimates:
            report(run.taken, run.taken, "learning to estimate")
            rounds = min(math.ceil(run.taken / _STEPS_PER_ROUND), _MOST_ROUNDS)
            policy = with_estimator(policy, model, estimate_key, rounds)
        report(run.taken, run.taken, "scoring")
        score = evaluate(policy, model, rollouts=_SCORED_ROLLOUTS, seed=seed, progress=False)
        report(run.taken, run.taken, f"{score.lower:.2f} nats")
    policy.record.update(
        settings,
        steps=run.taken,
        batch=learner.batch,
        curve=run.curve,
        versions={"lindley": __version__, **{n: version(n) for n in ("jax", "numpyro", "optax")}},
        score=score.summary(),
    )
    if model.question or model.answers:
        policy.record["wording"] = {"question": model.question, "answers": model.answers}
    return policy
