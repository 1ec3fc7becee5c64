"""A session's trials as a table with one value in each cell."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lindley.errors import DataError, PolicyFileError
from lindley.estimate import element_name
from lindley.live import atomic
from lindley.live.log import Trial

_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def cells(name: str, value: Any, place: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """A value's cells, by column: `position[0]` in an array, `question.amount` in a row."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from cells(f"{name}.{key}", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from cells(name, item, (*place, index))
    else:
        yield element_name(name, place), value


def tabulate(trials: Sequence[Trial], participant: str | None) -> dict[str, list[Any]]:
    """Each column by name. A cell that a trial lacks is None."""
    table: dict[str, list[Any]] = {
        "participant": [participant] * len(trials),
        "condition": [trial.condition for trial in trials],
        "trial": [trial.number for trial in trials],
        "status": [trial.status for trial in trials],
    }
    last = {
        "stop_reason": [trial.stop_reason for trial in trials],
        "recorded_at": [trial.recorded_at for trial in trials],
    }
    designs = _columns(_spread(trial.design) for trial in trials)
    told = ({} if trial.outcome is None else {"outcome": trial.outcome} for trial in trials)
    outcomes = _columns(map(_spread, told))
    proposals = _columns(_spread({"proposed": trial.proposed or {}}) for trial in trials)
    table |= (
        _apart(designs, "design", {*table, *outcomes, *proposals, *last}) | outcomes | proposals
    )
    return table | _apart(_columns(t.extra for t in trials), "extra", {*table, *last}) | last


def save_csv(table: dict[str, list[Any]], path: str | os.PathLike[str]) -> None:
    """Write a table for a spreadsheet. If that fails, any earlier file stays whole."""
    text = io.StringIO(newline="")
    rows = [table, *zip(*table.values(), strict=True)]
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    try:
        with atomic.replacing(path) as file:
            file.write(text.getvalue().encode("utf-8-sig", "backslashreplace"))
    except PolicyFileError as error:
        raise DataError(str(error)) from error


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell


def _spread(values: dict[str, Any]) -> dict[str, Any]:
    return dict(cell for name, value in values.items() for cell in cells(name, value))


def _columns(rows: Iterable[dict[str, Any]]) -> dict[str, list[Any]]:
    listed = list(rows)
    names = dict.fromkeys(name for row in listed for name in row)
    return {name: [row.get(name) for row in listed] for name in names}


def _apart(columns: dict[str, Any], prefix: str, taken: set[str]) -> dict[str, Any]:
    """Rename the columns whose names are taken, such as a design field called `condition`."""
    return {f"{prefix}.{name}" if name in taken else name: c for name, c in columns.items()}
