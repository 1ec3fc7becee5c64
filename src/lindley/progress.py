"""How long jobs report their progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[float, float, str], None]
"""Takes the work done, the work expected, and a short note."""


@contextmanager
def reporting(progress: bool | Report | None, title: str) -> Iterator[Report]:
    """A bar on standard error if `progress` is true. None means: if a person is watching."""
    if callable(progress):
        yield progress
        return
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not progress:
        yield lambda done, total, note: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = title, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, "{task.description}", console=Console(stderr=True)) as bar:
        task = bar.add_task("compiling", total=None)
        yield lambda done, total, note: bar.update(
            task, completed=done, total=total, description=note
        )
