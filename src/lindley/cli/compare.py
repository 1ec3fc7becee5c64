"""`lindley compare`: policies against each other, and against the usual baselines."""

from pathlib import Path
from typing import Annotated

from typer import Option

import lindley
from lindley.cli.options import Rollouts, ScoredPolicy, ScoringModel, Seed, Targets, Trials
from lindley.cli.sources import find_model, find_policy, named_policy
from lindley.errors import SettingError
from lindley.live import atomic


def compare(
    policy: ScoredPolicy,
    model: ScoringModel = None,
    against: Annotated[
        list[str] | None, Option(metavar="POLICY", help="Another policy. Repeat it for more.")
    ] = None,
    truth: Annotated[
        str | None, Option(metavar="MODEL", help="The model that participants really follow.")
    ] = None,
    baselines: Annotated[bool, Option(help="Add random, fixed and greedy design.")] = True,
    out: Annotated[Path | None, Option(help="Write a report to this .html file.")] = None,
    trials: Trials = None,
    target: Targets = None,
    rollouts: Rollouts = 256,
    seed: Seed = 0,
) -> None:
    """Hold a policy against others, on the same simulated participants."""
    if out is not None:
        if out.suffix.lower() not in (".html", ".htm"):
            raise SettingError(f"--out names the report, which must end in .html, not {out}.")
        atomic.require_writable(out)
    first, found = find_policy(policy, model, target, trials)
    rest = {name: named_policy(name, found, first.horizon(trials)) for name in against or []}
    comparison = lindley.compare(
        {policy: first, **rest},
        found,
        baselines=baselines,
        truth=find_model(truth) if truth else None,
        trials=trials,
        rollouts=rollouts,
        seed=seed,
        progress=True,
    )
    print(comparison)
    if out is not None:
        comparison.save(out)
        print(f"Saved {out}")
