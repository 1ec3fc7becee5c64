"""The trials that count in a session's log."""

from pathlib import Path
from typing import Any

from lindley.errors import DataError
from lindley.live import log
from lindley.recorded.recording import Reading, Row


def is_log(path: Path) -> bool:
    """Whether a file opens as JSON does, whatever its name."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    except OSError:
        return False


def read(path: Path, reading: Reading) -> list[Row]:
    found = log.read(path)
    return [_row(path, found.header["participant"], trial, reading) for trial in found.trials]


def _row(path: Path, participant: str | None, trial: log.Trial, reading: Reading) -> Row:
    place = f"{path}, line {trial.line}"
    own = {"participant": participant, "condition": trial.condition, "outcome": trial.outcome}
    for_design = trial.extra | own | trial.design
    for_rest = trial.extra | trial.design | own
    for name in trial.extra.keys() & {*own, *trial.design}:  # as the session's table names them
        for_rest[f"extra.{name}"] = trial.extra[name]

    def get(values: dict[str, Any], name: str, mapped: bool = True) -> Any:
        title = reading.columns.get(name, name) if mapped else name
        if title not in values:
            raise DataError(f"{place}: the trial has no {title!r}, only {list(values)}.")
        return values[title]

    labels = {n: get(for_rest, n, n not in reading.space.fields) for n in reading.labels}
    return Row(
        {"file": str(path)} | {name: "" if x is None else str(x) for name, x in labels.items()},
        {name: get(for_design, name) for name in reading.space.fields},
        get(for_rest, "outcome"),
        place,
    )
