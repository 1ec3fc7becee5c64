"""A table of text cells, from a file as people save it or from a data frame."""

import csv
import difflib
import io
import itertools
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lindley import limits
from lindley.errors import DataError
from lindley.live.table import as_text

_SEPARATORS = ",\t;|"
_TOP_ROWS = 100  # the header is one of these
_TOO_MANY = "it has more cells than the header. Put quotes around a cell that holds the separator."


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    cells: pd.DataFrame  # columns by position, and rows by their number in a spreadsheet
    separator: str = ","

    def find(self, *names: str) -> int | None:
        """The column with the first of these names, spelled exactly or else loosely."""
        for spelling, name in itertools.product((_composed, loosely), names):
            found = [i for i, title in enumerate(self.header) if spelling(title) == spelling(name)]
            if len(found) > 1:
                raise DataError(
                    f"{self.name} has {len(found)} columns called {name!r}. Rename all but one."
                )
            if found:
                return found[0]
        return None

    def lacks(self, name: str, cure: str) -> DataError:
        titles = [title for title in self.header if title]
        close = difflib.get_close_matches(name, titles, 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        return DataError(
            f"{self.name} has no column {name!r}. Its columns are {titles!r:.400}.{hint} {cure}"
        )

    def text(self, column: int) -> pd.Series:
        """A column's cells, without the apostrophes that keep them from being run as formulas."""
        cells = self.cells[column]
        quoted = cells[cells.str.startswith("'")].unique()
        return cells.replace({cell: cell[1:] for cell in quoted if as_text(cell[1:]) == cell})

    def fault(self, row: object, column: int, problem: str) -> DataError:
        return DataError(f"{self.name}, row {row}, column {self.header[column]!r}: {problem}")


def loosely(name: str) -> str:
    """A name without its letter case, spaces or underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    """Rows are numbered from 1. An index with names counts as columns."""
    named = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(named) if named else frame
    cells = frame.astype(object).where(frame.notna(), "").astype(str)
    cells.index, cells.columns = pd.RangeIndex(1, len(frame) + 1), pd.RangeIndex(frame.shape[1])
    return Sheet(name, [str(title) for title in frame.columns], _stripped(cells))


def from_file(path: Path, expected: Collection[str]) -> Sheet:
    """Read a table, whose header is the row that holds most of the expected column names."""
    text = _text(path)
    if not text.strip():
        raise DataError(f"{path} is empty, where a row of column names is needed.")
    separator, above, header = _layout(text, expected)
    header = [title.strip() for title in header]
    cells = _stripped(_body(path, text, separator, above, len(header)))
    cells.index += above + 1
    is_header = (cells[list(range(len(header)))] == header).all(axis=1)  # also in joined files
    cells = cells[~is_header]
    beyond = (cells.iloc[:, len(header) :] != "").any(axis=1)
    if beyond.any():
        raise DataError(f"{path}, row {beyond.idxmax()}: {_TOO_MANY}")
    return Sheet(str(path), header, cells, separator)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.TABLE_BYTES:
            most = limits.TABLE_BYTES // 2**20
            raise DataError(f"{path} passes the limit for a table, {most:,} MiB. Split it.")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise DataError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    return _composed(text)


def _layout(text: str, expected: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of rows above the header, and the header."""
    names, top, layouts = set(map(loosely, expected)), text[: csv.field_size_limit()], []
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(top), delimiter=separator, skipinitialspace=True)
        for above, row in enumerate(itertools.islice(rows, _TOP_ROWS)):
            titles = [title for title in map(loosely, row) if title]
            layouts.append(((len(names.intersection(titles)), len(titles)), separator, above, row))
    return max(layouts, key=lambda layout: layout[0])[1:]


def _body(path: Path, text: str, separator: str, above: int, width: int) -> pd.DataFrame:
    """The rows from the header on, with a spare column for a separator that ends each."""
    try:
        return pd.read_csv(
            io.StringIO(text),
            sep=separator,
            skiprows=above,
            names=range(width + 1),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if row := re.search(r"fields in line (\d+)", str(error)):
            raise DataError(f"{path}, row {row[1]}: {_TOO_MANY}") from None
        if row := re.search(r"starting at row (\d+)", str(error)):
            raise DataError(f"{path}, row {int(row[1]) + 1}: a quote is never closed.") from None
        raise DataError(f"{path} cannot be read as a table: {error}") from None


def _stripped(cells: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({column: cells[column].str.strip() for column in cells})
