"""The `lindley` command. JAX is imported only once a command needs it."""

import io
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import lindley
from lindley.cli.compare import compare
from lindley.cli.export import export
from lindley.cli.fit import fit
from lindley.cli.options import (
    Distributed,
    ModelSource,
    Rollouts,
    ScoredPolicy,
    ScoringModel,
    Seed,
    Targets,
    Trials,
)
from lindley.cli.run import run
from lindley.cli.runtime import cache_compilations, join_hosts
from lindley.cli.sources import find_model, find_policy, model_name
from lindley.errors import needing_compute
from lindley.live import atomic

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(lindley.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Train, prove and run policies that choose each next trial of an experiment."""
    cache_compilations()


@app.command()
def demo(seed: Seed = 0) -> None:
    """Train a small policy, compare it with random and fixed designs, and play one experiment."""
    from lindley.cli.demo import show

    show(seed)


@app.command()
def check(model: ModelSource, target: Targets = None) -> None:
    """Look for faults in a model, and summarise what it simulates."""
    print(lindley.check(find_model(model, target)))


@app.command()
def train(
    model: ModelSource,
    out: Annotated[
        Path | None, Option(help="The policy file. By default a new one, named after the model.")
    ] = None,
    trials: Trials = None,
    target: Targets = None,
    method: Annotated[
        str, Option(help="default, fixed, paper, paper-score or paper-enumerated.")
    ] = "default",
    effort: Annotated[float, Option(help="Trades time for quality: try 0.25, or 4.")] = 1.0,
    steps: Annotated[int | None, Option(help="An exact length, in place of --effort.")] = None,
    seed: Seed = 0,
    distributed: Distributed = False,
) -> None:
    """Train a policy, score it and save it. Run it again to resume it, if it was interrupted."""
    if out is None:
        out = Path(f"{model_name(model)}.lindley")
        if out.exists():
            raise lindley.PolicyFileError(f"{out} exists. To replace it, name it: --out {out}")
    if out.suffix == ".py":
        raise lindley.PolicyFileError(f"--out names the policy file, and {out} is Python source.")
    atomic.require_writable(out)
    leads, checkpoint = not distributed or join_hosts(), Path(f"{out}.checkpoint")
    found = find_model(model, target)
    if leads and checkpoint.exists():
        print(f"Found {checkpoint}, from an earlier run.", file=sys.stderr)
    policy = lindley.train(
        found,
        trials,
        method=method,
        effort=effort,
        steps=steps,
        seed=seed,
        checkpoint=checkpoint,
        progress=leads,
    )
    if leads:
        policy.save(out)
        checkpoint.unlink(missing_ok=True)
        print(f"{policy.score}\nSaved {out}")


@app.command()
def evaluate(
    policy: ScoredPolicy,
    model: ScoringModel = None,
    estimator: Annotated[
        str, Option(help="auto, contrastive, adaptive, sequential, annealed or quadrature.")
    ] = "auto",
    trials: Trials = None,
    target: Targets = None,
    rollouts: Rollouts = 1024,
    samples: Annotated[int | None, Option(help="The size of a named estimator.")] = None,
    seed: Seed = 0,
    distributed: Distributed = False,
) -> None:
    """Bracket the information that a policy is expected to gain."""
    leads = not distributed or join_hosts()
    chosen, found = find_policy(policy, model, target, trials)
    score = lindley.evaluate(
        chosen,
        found,
        estimator=estimator,
        trials=trials,
        rollouts=rollouts,
        samples=samples,
        seed=seed,
        progress=leads,
    )
    if leads:
        print(score)


app.command()(compare)
app.command()(run)
app.command()(fit)
app.command()(export)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's text may not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with needing_compute():
            app(prog_name="lindley")
    except lindley.LindleyError as error:
        sys.exit(f"Error: {error}")
