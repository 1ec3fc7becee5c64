"""Numbers as they are written in cells, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable

from lindley.recorded.sheet import Sheet

_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{other} '\u2019\xa0\u202f]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def number(cell: str, mark: str) -> float | None:
    """The finite number in a cell, given the decimal mark, or None if there is none."""
    cell = cell.replace("−", "-")
    if not _FORMS[mark].fullmatch(cell):
        return _WORDS.get(cell.casefold())
    value = float(re.sub(rf"[^\deE+\-{mark}]", "", cell).replace(",", "."))
    return value if math.isfinite(value) else None


def decimal_mark(sheet: Sheet, columns: Iterable[int]) -> str:
    """The mark that these columns use. Raises if it cannot be told, as from 1,250 alone."""
    votes, doubts = dict.fromkeys(_FORMS, 0), []
    for column in columns:
        for row, cell in sheet.cells[column].drop_duplicates().items():
            point, comma = number(cell, "."), number(cell, ",")
            if point == comma:
                continue
            if point is None or comma is None:
                votes["." if comma is None else ","] += 1
            elif "," in cell or sheet.separator == ";":
                doubts.append((row, column, f"{cell!r} may be {point:.15g} or {comma:.15g}."))
    if doubts and not any(votes.values()):
        row, column, doubt = doubts[0]
        raise sheet.fault(row, column, f"{doubt} Name the decimal mark: --decimal . or --decimal ,")
    return max(votes, key=votes.__getitem__)
