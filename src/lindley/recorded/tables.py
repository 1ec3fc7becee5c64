"""The trials in a table that has a row for each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lindley.errors import DataError, SessionError
from lindley.live.fields import Choice, Field, Items, Ordered
from lindley.live.outcomes import OutcomeSpace
from lindley.live.table import cells
from lindley.recorded.numerals import decimal_mark, number
from lindley.recorded.recording import Reading, Row
from lindley.recorded.sheet import Sheet, loosely

_UNCOUNTED = ("discarded", "undone")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null")


def wanted(reading: Reading) -> dict[str, list[str]]:
    """The columns that hold a trial, as a session names them, and the titles that each may have."""
    titles = {}
    for name, field in reading.space.fields.items():
        for column in _columns_of(name, field):
            bare = [column.removeprefix(f"{name}.")] if isinstance(field, Items) else []
            titles[column] = [f"design.{column}", column, *bare]
    titles |= {column: [column] for column in _outcome_columns(reading.outcome_space)}
    return {c: [reading.columns[c]] if c in reading.columns else t for c, t in titles.items()}


def read(sheet: Sheet, reading: Reading) -> list[Row]:
    found = _find(sheet, reading)
    labels = _find_labels(sheet, reading, set(found.values()))
    outcome_columns = [found[name] for name in _outcome_columns(reading.outcome_space)]
    sheet = _counted(sheet, list(found.values()), outcome_columns if reading.skip_missing else [])
    if "participant" not in labels and reading.by is None and not reading.pool:
        _require_one_person(sheet, {*found.values(), *labels.values()})
    mark = reading.decimal or decimal_mark(sheet, found.values())
    designs = {
        name: _values(sheet, field, [found[c] for c in _columns_of(name, field)], mark)
        for name, field in reading.space.fields.items()
    }
    outcome = partial(_outcome, reading.outcome_space, mark)
    outcomes = _arrays([_each(sheet, c, outcome) for c in outcome_columns], reading.outcome_space)
    texts = {name: _label(sheet, column) for name, column in labels.items()}
    return [
        Row(
            {"file": sheet.name} | {name: text[i] for name, text in texts.items()},
            {name: values[i] for name, values in designs.items()},
            outcomes[i],
            f"{sheet.name}, row {row}",
        )
        for i, row in enumerate(sheet.cells.index)
    ]


def _numbers_of(name: str, value: Any) -> dict[str, Any]:
    return {column: cell for column, cell in cells(name, value) if not isinstance(cell, str)}


def _columns_of(name: str, field: Field) -> list[str]:
    """An item is known by its numbers, which are all that a model sees of it."""
    shape = field.shape if isinstance(field, Ordered) else ()
    example = field.rows[0] if isinstance(field, Items) else np.zeros(shape).tolist()
    return list(_numbers_of(name, example))


def _outcome_columns(space: OutcomeSpace) -> list[str]:
    return list(_numbers_of("outcome", np.zeros(space.shape).tolist()))


def _find(sheet: Sheet, reading: Reading) -> dict[str, int]:
    found: dict[str, int] = {}
    for name, titles in wanted(reading).items():
        column, mapped = sheet.find(*titles), name in reading.columns
        guessed = [found[other] for other in found if other not in reading.columns]
        if column is None or (column in guessed and not mapped):
            cure = f"Say which holds {name}: --column {name}=COLUMN"
            raise sheet.lacks(titles[0] if mapped else name, cure)
        found[name] = column
    return found


def _find_labels(sheet: Sheet, reading: Reading, used: set[int]) -> dict[str, int]:
    found = {}
    for name in reading.labels:
        title = name if name in reading.space.fields else reading.columns.get(name, name)
        column = sheet.find(title)
        if column is None and reading.needs(name):
            raise sheet.lacks(title, "It is needed to tell the fits apart.")
        if column is not None and (column not in used or reading.needs(name)):
            found[name] = column
    return found


def _counted(sheet: Sheet, columns: list[int], optional: list[int]) -> Sheet:
    """Leave out rows that hold no trial, such as instructions, and trials that do not count."""
    missing = {column: sheet.cells[column].str.casefold().isin(_MISSING) for column in columns}
    out = np.all(list(missing.values()), axis=0)
    if optional:
        out |= np.all([missing[column] for column in optional], axis=0)
    if (status := sheet.find("status")) is not None and status not in columns:
        out |= sheet.cells[status].str.casefold().isin(_UNCOUNTED).to_numpy()
    return Sheet(sheet.name, sheet.header, sheet.cells[~out], sheet.separator)


def _require_one_person(sheet: Sheet, used: set[int]) -> None:
    """Raise if a spare column sorts the rows into groups, since those may be people."""
    counts = {title: sheet.cells[c].nunique() for c, title in enumerate(sheet.header)}
    spare = [title for c, title in enumerate(sheet.header) if c not in used and title]
    if groups := [title for title in spare if 2 <= counts[title] <= len(sheet.cells) / 2]:
        raise DataError(
            f"{sheet.name} has no column 'participant', and may hold several people, told apart by "
            f"one of {groups!r:.200}. Name it, as in --column participant={groups[0]}, "
            "or pass --by file if each file is one fit."
        )


def _each(sheet: Sheet, column: int, convert: Callable[[str], Any]) -> list[Any]:
    """A column's values. `convert` raises a ValueError that says what a cell must be."""
    text, values = sheet.text(column), {}
    for row, cell in text.drop_duplicates().items():
        try:
            values[cell] = convert(cell)
        except ValueError as error:
            found = f"it holds {cell!r:.80}" if cell else "it is empty"
            raise sheet.fault(row, column, f"{found}, but must be {error}.") from None
    return [values[cell] for cell in text.tolist()]


def _arrays(columns: list[list[float]], kind: Ordered | OutcomeSpace) -> list[Any]:
    return np.transpose(columns).reshape(-1, *kind.shape).tolist()


def _values(sheet: Sheet, field: Field, columns: list[int], mark: str) -> list[Any]:
    if isinstance(field, Choice):
        return _each(sheet, columns[0], partial(_choice, field, mark))
    numbers = [_each(sheet, column, partial(_number, mark)) for column in columns]
    if isinstance(field, Items):
        return _items(sheet, field, columns, numbers)
    assert isinstance(field, Ordered)
    return _arrays(numbers, field)


def _number(mark: str, cell: str) -> float:
    if (value := number(cell, mark)) is None:
        raise ValueError(f"a number, written like 12{mark}5")
    return value


def _choice(field: Choice, mark: str, cell: str) -> Any:
    value = number(cell, mark)
    exact = [x for x in field.labels if x == (cell if isinstance(x, str) else value)]
    loose = [x for x in field.labels if isinstance(x, str) and loosely(x) == loosely(cell)]
    if len(matches := exact or loose) != 1:
        raise ValueError(f"one of {field.labels!r:.200}")
    return matches[0]


def _items(sheet: Sheet, field: Items, columns: list[int], numbers: list[list[float]]) -> list[Any]:
    def key(values: Any) -> tuple[str, ...]:  # a spreadsheet shortens long fractions
        return tuple(f"{value + 0.0:.8g}" for value in values)

    names = list(_numbers_of("", field.rows[0]))
    bank = {key(map(_numbers_of("", item).get, names)): item for item in field.rows}
    items = []
    for row, *values in zip(sheet.cells.index, *numbers, strict=True):
        if (item := bank.get(key(values))) is None:
            shown = {sheet.header[c]: value for c, value in zip(columns, values, strict=True)}
            raise DataError(f"{sheet.name}, row {row}: no item of the model has {shown}.")
        items.append(item)
    return items


def _outcome(space: OutcomeSpace, mark: str, cell: str) -> float:
    single = OutcomeSpace((), space.low, space.high, space.discrete)
    try:
        return float(single.from_python(number(cell, mark))[0])
    except SessionError:
        cure = ". To leave out trials with no response, pass --skip-missing"
        raise ValueError(f"{single}{cure * (cell.casefold() in _MISSING)}") from None


def _label(sheet: Sheet, column: int) -> list[str]:
    """A label is on every row or on none. Merged cells in a spreadsheet leave gaps."""
    text = sheet.text(column)
    if (empty := text == "").any() and not empty.all():
        raise sheet.fault(empty.idxmax(), column, "it is empty, unlike other rows. Fill it in.")
    return text.tolist()
