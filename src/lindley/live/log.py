"""The format of a session's log: a header, then one line of JSON for each event."""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from lindley import limits
from lindley.errors import LogError

FORMAT = "lindley-log"
VERSION = 1
_TEXT = (str, type(None))
_KINDS = {
    dict: "an object",
    list: "a list",
    int: "a whole number",
    float: "a number",
    str: "text",
    type(None): "null",
}


@dataclass(slots=True)
class Trial:
    """One trial, whose `status` is "counted", "discarded" or "undone"."""

    condition: str | None
    number: int  # from 1, within its condition
    proposed: dict[str, Any] | None  # None if the policy was not asked
    design: dict[str, Any]  # as shown
    outcome: Any
    extra: dict[str, Any]
    recorded_at: str | None
    status: str = "counted"
    stop_reason: str | None = None
    line: int = 0  # in the file that it was read from


@dataclass
class Log:
    """What a log holds. `rows` has every trial in order, whether it counts or not."""

    header: dict[str, Any]
    rows: list[Trial] = field(default_factory=list)

    @property
    def trials(self) -> list[Trial]:
        """The trials that count."""
        return [trial for trial in self.rows if trial.status == "counted"]


def read(path: str | os.PathLike[str]) -> Log:
    """Read a log, even while a session writes it. A half-written last line is left out."""
    return parse(content(path), path)


def content(path: str | os.PathLike[str]) -> bytes:
    """The bytes of a log, without a half-written last line."""
    try:
        with Path(path).open("rb") as file:
            require_small(size := os.fstat(file.fileno()).st_size, path)
            data = file.read(size)
    except LogError:
        raise
    except OSError as error:
        raise LogError(f"Cannot read {path}: {error.strerror}.") from error
    start = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    opening = encode({"format": FORMAT})[:-2]
    is_ours = start > 0 or opening.startswith(data[: len(opening)])
    return data[:start] if is_ours and _is_torn(data[start:]) else data


def require_small(size: int, path: str | os.PathLike[str]) -> None:
    if size > limits.LOG_BYTES:
        raise LogError(f"{path} passes the limit for a log, {limits.LOG_BYTES // 2**20} MiB.")


def encode(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry, allow_nan=False).encode() + b"\n"


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


def event(trial: Trial) -> dict[str, Any]:
    """The entry for a trial that was told or discarded."""
    counted = trial.status == "counted"
    return {
        "event": "trial" if counted else "discard",
        "condition": trial.condition,
        "trial": trial.number,
        "proposed": trial.proposed,
        "design": trial.design,
        **({"outcome": trial.outcome} if counted else {}),
        "extra": trial.extra,
        **({"stop_reason": trial.stop_reason} if trial.stop_reason else {}),
        "recorded_at": trial.recorded_at,
    }


def undo_event(trial: Trial) -> dict[str, Any]:
    where = {"condition": trial.condition, "trial": trial.number}
    return {"event": "undo", **where, "recorded_at": now()}


def note_event(extra: dict[str, Any]) -> dict[str, Any]:
    return {"event": "note", "extra": extra}


def parse(data: bytes, path: str | os.PathLike[str]) -> Log:
    reader = None
    for number, line in enumerate(data.splitlines(), 1):
        try:
            if not line.strip():
                continue
            if reader is None:
                reader = _Reader(_header(_entry(line)))
            else:
                reader.take(_entry(line), number)
        except ValueError as error:
            what = "is damaged" if reader else "is not a log that this lindley reads"
            raise LogError(f"{path} {what}, at line {number}: {error}.") from None
    if reader is None:
        raise LogError(f"{path} is empty, where line 1 should be the header of a log.")
    return reader.log


class _Reader:
    """Applies events in order. Their numbers show up a line that was lost or doubled."""

    def __init__(self, header: dict[str, Any]) -> None:
        self.log = Log(header)
        self._names = [condition["name"] for condition in header["conditions"]]
        self._counted: list[Trial] = []
        self._counts: Counter[str | None] = Counter()

    def take(self, entry: dict[str, Any], line: int) -> None:
        kind = _get(entry, "event", str)
        if kind in ("trial", "discard"):
            self._add(entry, line)
        elif kind == "undo":
            self._undo(_get(entry, "condition", *_TEXT), _get(entry, "trial", int))
        elif kind == "note" and self.log.rows:
            self.log.rows[-1].extra |= _get(entry, "extra", dict)
        else:
            raise ValueError(f"an event {kind!r:.80} is unknown, or out of place")

    def _add(self, entry: dict[str, Any], line: int) -> None:
        counts = entry["event"] == "trial"
        trial = Trial(
            condition=_get(entry, "condition", *_TEXT),
            number=_get(entry, "trial", int),
            proposed=_get(entry, "proposed", dict, type(None)),
            design=_get(entry, "design", dict),
            outcome=_get(entry, "outcome", int, float, list) if counts else None,
            extra=_get(entry, "extra", dict, type(None)) or {},
            recorded_at=_get(entry, "recorded_at", *_TEXT),
            status="counted" if counts else "discarded",
            stop_reason=_get(entry, "stop_reason", *_TEXT),
            line=line,
        )
        if trial.condition not in self._names:
            raise ValueError(f"the header names no condition {trial.condition!r:.80}")
        if trial.number != (due := self._counts[trial.condition] + 1):
            raise ValueError(
                f"it has trial {trial.number} where trial {due} is due, so a line was lost or added"
            )
        self.log.rows.append(trial)
        if counts:
            self._counted.append(trial)
            self._counts[trial.condition] += 1

    def _undo(self, condition: str | None, number: int) -> None:
        last = self._counted.pop() if self._counted else None
        if last is None or (last.condition, last.number) != (condition, number):
            raise ValueError(f"it undoes trial {number}, which is not the last that counts")
        last.status = "undone"
        self._counts[condition] -= 1


def _header(entry: dict[str, Any]) -> dict[str, Any]:
    if entry.get("format") != FORMAT:
        raise ValueError(f'a log starts with {{"format": "{FORMAT}"')
    if _get(entry, "version", int) > VERSION:
        raise ValueError(f"it has version {entry['version']}, from a newer lindley. Upgrade")
    for condition in _get(entry, "conditions", list):
        condition["name"] = _get(condition, "name", *_TEXT)
        _get(condition, "policy", str)
        _get(condition, "trials", int)
    return entry | {"participant": _get(entry, "participant", *_TEXT)}


def _entry(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise ValueError(f"{line.decode('utf-8-sig')!r:.60} is not one JSON object")
    return entry


def _get(entry: Any, key: str, *kinds: type) -> Any:
    value = entry.get(key) if isinstance(entry, dict) else entry
    if not isinstance(entry, dict) or not isinstance(value, kinds):
        wanted = " or ".join(_KINDS[kind] for kind in kinds)
        raise ValueError(f"{key!r} must be {wanted}, not {json.dumps(value):.80}")
    return value


def _is_torn(line: bytes) -> bool:
    """Whether a last line stops short. One that lacks only its line end is whole."""
    try:
        json.JSONDecoder().raw_decode(line.decode("utf-8-sig", "replace").lstrip())
    except (ValueError, RecursionError):
        return True
    return False
