"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

ModelSource = Annotated[
    str, Argument(metavar="MODEL", help="A built-in model's name, or file.py[:name].")
]
Trials = Annotated[int | None, Option(help="The length of the experiment.")]
Seed = Annotated[int, Option(help="Fixes every random number.")]
Targets = Annotated[
    list[str] | None, Option("--target", help="A parameter to learn about. Repeat it for more.")
]
