"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

import lindley

ModelSource = Annotated[
    str, Argument(metavar="MODEL", help="A built-in model's name, or file.py[:name].")
]
PolicySource = Annotated[str, Argument(help="A policy file, or a bundled policy's name.")]
ScoredPolicy = Annotated[
    str,
    Argument(
        help="A policy file, a bundled policy's name, or a baseline: random, greedy, variational, "
        "seqbed, kirby, frye or badapted."
    ),
]
ScoringModel = Annotated[
    str | None, Argument(help="As for train. By default, the built-in model that fits.")
]
Rollouts = Annotated[int, Option(help="The number of simulated participants.")]
Trials = Annotated[int | None, Option(help="The length of the experiment.")]
Seed = Annotated[int, Option(help="Fixes every random number.")]
Distributed = Annotated[
    bool, Option("--distributed", help="Work with the other processes of a Slurm or MPI job.")
]
Targets = Annotated[
    list[str] | None, Option("--target", help="A parameter to learn about. Repeat it for more.")
]
Question = Annotated[
    str | None, Option(help="A template, such as '{amount} now, or 100 in {delay:duration}?'")
]
Answers = Annotated[
    list[str] | None,
    Option("--answer", help="A template for one outcome. Repeat it for each, from the least."),
]
StopSd = Annotated[
    list[str] | None,
    Option(metavar="NAME=SD", help="Stop once this parameter's sd is so small. Repeatable."),
]
LeastTrials = Annotated[int | None, Option(help="With --stop-sd, the fewest trials to run.")]


def stopping_rule(pairs: list[str] | None, least_trials: int | None) -> lindley.Stop | None:
    """The rule that --stop-sd and --least-trials give, if any."""
    if not pairs and least_trials is None:
        return None
    if not pairs or least_trials is None:
        raise lindley.SettingError("A stopping rule needs both --stop-sd and --least-trials.")
    try:
        sd = {name: float(limit) for name, limit in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError:
        raise lindley.SettingError(
            f"--stop-sd takes NAME=SD, such as log_k=0.3, not {' '.join(pairs)}."
        ) from None
    return lindley.Stop(sd, least_trials)
