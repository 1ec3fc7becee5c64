"""`lindley export`: a policy for the browser."""

from pathlib import Path
from typing import Annotated

from typer import Option

import lindley
from lindley.cli.options import (
    Answers,
    LeastTrials,
    PolicySource,
    Question,
    StopSd,
    Trials,
    stopping_rule,
)


def export(
    policy: PolicySource,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")],
    question: Question = None,
    answers: Answers = None,
    title: Annotated[str | None, Option(help="The page's heading.")] = None,
    instructions: Annotated[str | None, Option(help="Plain text for the first screen.")] = None,
    trials: Trials = None,
    stop_sd: StopSd = None,
    least_trials: LeastTrials = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace even files that were edited, or are no export's.")
    ] = False,
) -> None:
    """Write a questionnaire page, and the policy as JavaScript for pages of your own."""
    page = lindley.export(
        lindley.load(policy),
        out,
        question=question,
        answers=answers,
        title=title,
        instructions=instructions,
        trials=trials,
        stop=stopping_rule(stop_sd, least_trials),
        overwrite=overwrite,
    )
    print(f"Saved index.html, policy.js and policy.mjs in {out}\nOpen {page.resolve().as_uri()}")
