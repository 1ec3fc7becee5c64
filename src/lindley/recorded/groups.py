"""Read files, and sort their trials into one group for each fit."""

import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from lindley.errors import DataError, SettingError
from lindley.recorded import logs, sheet, tables
from lindley.recorded.recording import LABELS, Reading, Row

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


class Group(NamedTuple):
    labels: dict[str, str]
    rows: list[Row]


def read_groups(sources: Sequence[Source], reading: Reading) -> list[Group]:
    """The groups in order of their first trials."""
    _require_sound(reading)
    _require_distinct(sources)
    rows = []
    for number, source in enumerate(sources, 1):
        name = f"Data frame {number}" if isinstance(source, pd.DataFrame) else os.fspath(source)
        rows += (own := _read(source, name, reading))
        if not own and len(sources) > 1:
            warnings.warn(f"{name} holds no trials that count, so it is left out.", stacklevel=3)
    if not rows:
        raise DataError("There are no trials to fit: no row has a design and an outcome.")
    by = reading.by
    if by is None:
        by = () if reading.pool else _usual_labels(rows, len(sources))
    for name in by:
        if not any(row.labels.get(name) for row in rows):
            warnings.warn(
                f"The {name} is empty in every trial, so it tells no fits apart. If a session was "
                f"given it in extra=, name that column: --column {name}=extra.{name}",
                stacklevel=3,
            )
    members = defaultdict(list)
    for row in rows:
        members[tuple(row.labels.get(name, "") for name in by)].append(row)
    groups = [Group(dict(zip(by, key, strict=True)), its) for key, its in members.items()]
    _warn_of_twins(groups)
    if not reading.pool:
        for group in groups:
            _require_one_person(group)
    return groups


def _read(source: Source, name: str, reading: Reading) -> list[Row]:
    if isinstance(source, pd.DataFrame):
        return tables.read(sheet.from_frame(source, name), reading)
    if logs.is_log(path := Path(source)):
        return logs.read(path, reading)
    titles = [title for own in tables.wanted(reading).values() for title in own]
    return tables.read(sheet.from_file(path, [*titles, *reading.labels]), reading)


def _usual_labels(rows: list[Row], files: int) -> tuple[str, ...]:
    used = [name for name in LABELS if any(row.labels.get(name) for row in rows)]
    return ("file", *used) if files > 1 else tuple(used)


def _require_sound(reading: Reading) -> None:
    if reading.decimal not in (None, ".", ","):
        raise SettingError(f"The decimal mark is '.' or ',', not {reading.decimal!r:.80}.")
    names = [*tables.wanted(reading), *reading.labels]
    for name in reading.columns:
        if name not in names:
            raise SettingError(
                f"No column is needed for {name!r}; the names are {names!r:.400}. The model's name "
                "comes first and the file's second, as in --column outcome=response."
            )


def _require_distinct(sources: Sequence[Source]) -> None:
    seen = set()
    for source in sources:
        if isinstance(source, pd.DataFrame):
            continue
        if not isinstance(source, str | os.PathLike):
            raise DataError(f"A path or a data frame is needed, not {source!r:.80}.")
        if (path := os.path.realpath(source)) in seen:
            raise DataError(f"{source} is given twice, so its trials would count double.")
        seen.add(path)


def _warn_of_twins(groups: list[Group]) -> None:
    """Labels such as P07 and p07 may be one person or two. They are never merged on a guess."""
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for labels, rows in groups:
        for name in labels.keys() - {"file"}:
            key = name, sheet.loosely(label := labels[name]).rstrip(".").lstrip("0") or label[-1:]
            twin, place = seen.setdefault(key, (label, rows[0].place))
            if twin != label:
                warnings.warn(
                    f"The {name} is {twin!r} in {place} and {label!r} in {rows[0].place}. They "
                    "are fitted apart; if they are the same, spell them alike.",
                    stacklevel=4,
                )


def _require_one_person(group: Group) -> None:
    """Where no column names the participant, a file is taken to be one."""
    named_otherwise = bool(group.labels.keys() - set(LABELS))

    def person(row: Row) -> str:
        return row.labels.get("participant") or ("" if named_otherwise else row.labels["file"])

    first = group.rows[0]
    for row in group.rows:
        if person(row) != person(first):
            raise DataError(
                f"{first.place} and {row.place} may be of different people, but would be in one "
                "fit. Add --by participant or --by file, or pass --pool if that is meant."
            )
