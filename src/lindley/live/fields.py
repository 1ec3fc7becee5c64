"""The kinds of field that a design is made of.

Inside the library a field's value is a short vector of floats. An *ordered* field stores its
numbers and maps them to *coordinates*, the axis along which a policy moves. An *unordered* field
stores the index of one of its options.
"""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from lindley import limits
from lindley.live.arrays import Array, namespace

_FAR = 40.0  # coordinates on a log scale stop here, where float32 can still square the value


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not math.isnan(value)


def plain(value: Any) -> Any:
    """Turn arrays, ranges and NumPy scalars into the lists and numbers that JSON holds."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | set):
        return [plain(item) for item in value]
    return value


class Field(ABC):
    """One named part of a design."""

    @property
    def size(self) -> int:
        """How many floats hold a value."""
        return 1

    @property
    @abstractmethod
    def count(self) -> float:
        """How many values each float can take: infinite on a continuum or an endless grid."""

    @abstractmethod
    def fault(self) -> str | None:
        """What is wrong with the definition, if anything. The design space adds the name."""

    @abstractmethod
    def to_python(self, floats: Array) -> Any:
        """The plain value that a session hands out."""

    @abstractmethod
    def from_python(self, value: Any) -> Array:
        """The floats for a value that was shown. Raises ValueError if there are none."""

    @abstractmethod
    def to_model(self, floats: Array) -> Any:
        """What the model's outcome function receives."""


class Ordered(Field):
    """A field of numbers. Allowed values on a grid are numbered by their *rank*."""

    shape: tuple[int, ...] = ()
    log: bool = False
    unit: str = ""

    @property
    def bounded(self) -> bool:
        return True

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    @abstractmethod
    def gridded(self) -> bool: ...

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The least and greatest coordinate."""

    @property
    @abstractmethod
    def ranks(self) -> tuple[float, float]:
        """The least and greatest rank."""

    @abstractmethod
    def coordinate(self, value: Array) -> Array: ...

    @abstractmethod
    def value(self, coordinate: Array) -> Array:
        """The inverse of `coordinate`: smooth, and not yet on the grid."""

    @abstractmethod
    def rank(self, value: Array) -> Array:
        """Where a value lies on the grid, as a fraction if it lies between points."""

    @abstractmethod
    def at_rank(self, rank: Array) -> Array: ...

    @property
    def count(self) -> float:
        return self.ranks[1] - self.ranks[0] + 1 if self.gridded else math.inf

    def snap(self, value: Array) -> Array:
        """The nearest value that can be shown."""
        if not self.gridded:
            return value
        return self.at_rank(self.rank(value).round().clip(*self.ranks))

    def grid_step(self, coordinate: Array) -> Array:
        if not self.gridded:
            return namespace(coordinate).zeros_like(coordinate)
        rank = self.rank(self.value(coordinate)).clip(self.ranks[0], self.ranks[1] - 1)
        return self.coordinate(self.at_rank(rank + 1)) - self.coordinate(self.at_rank(rank))

    def from_python(self, value: Any) -> Array:
        floats = np.asarray(value)
        if floats.dtype.kind not in "iuf" or not np.isfinite(floats).all():
            raise ValueError("must be a finite number" if not self.shape else "must be finite")
        if floats.shape != self.shape:
            raise ValueError(f"must have shape {self.shape}")
        return floats.astype(float).ravel()

    def to_model(self, floats: Array) -> Any:
        return floats.reshape(self.shape)


@dataclass(frozen=True)
class Real(Ordered):
    """A number, or an array of them, from `low` to `high`. Either bound may be infinite.

    Args:
        log: Search on a log scale. A field with one infinite bound always does.
        step: Allow only `low`, `low + step` and so on.
        shape: The shape of an array of such numbers.
        unit: A label for reports.
    """

    low: float = -math.inf
    high: float = math.inf
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    shape: tuple[int, ...] = ()
    unit: str = ""

    def __post_init__(self) -> None:
        for name in ("low", "high", "step"):
            object.__setattr__(self, name, plain(getattr(self, name)))
        shape = plain(self.shape)
        object.__setattr__(self, "shape", tuple(shape) if isinstance(shape, list) else (shape,))

    def fault(self) -> str | None:
        low, high, step = self.low, self.high, self.step
        if not (is_number(low) and is_number(high)):
            return f"its bounds must be single numbers, not {low!r} and {high!r}"
        if low >= high:
            return f"its low bound, {low}, must be below its high bound, {high}"
        if self.log and (low < 0 or (low == 0 and high < math.inf)):
            return f"a log scale needs a low bound above 0, not {low}"
        if step is not None and not (is_number(step) and 0 < step < math.inf):
            return f"its step must be a positive number, not {step!r}"
        if self.count < 2:
            return f"a step of {step} leaves one value from {low} to {high}"
        if not all(isinstance(length, int) and length > 0 for length in self.shape):
            return f"its shape must hold positive whole numbers, not {self.shape}"
        if not isinstance(self.unit, str):
            return f"its unit must be text, not {self.unit!r}"
        return None

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    @property
    def gridded(self) -> bool:
        return self.step is not None

    @cached_property
    def _origin(self) -> float:
        return next((bound for bound in (self.low, self.high) if math.isfinite(bound)), 0.0)

    @cached_property
    def _log_scale(self) -> tuple[float, float] | None:
        """The pole and direction of the log scale, or None on a linear one."""
        if self.log and self.low > 0:
            return 0.0, 1.0
        if math.isfinite(self.low) == math.isfinite(self.high):
            return None
        direction = 1.0 if math.isfinite(self.low) else -1.0
        return self._origin - direction * (self.step or 0.0), direction

    @cached_property
    def span(self) -> tuple[float, float]:
        if self._log_scale is None:
            return self.low, self.high
        low, high = self.coordinate(np.array([self.low, self.high], float)).clip(-_FAR, _FAR)
        return float(low), float(high)

    @cached_property
    def ranks(self) -> tuple[float, float]:
        low, high = self.rank(np.array([self.low, self.high], float))
        return float(low), float(np.floor(high + 1e-9))

    def coordinate(self, value: Array) -> Array:
        if self._log_scale is None:
            return value
        xp, (pole, direction) = namespace(value), self._log_scale
        return direction * xp.log(xp.maximum(direction * (value - pole), math.exp(-_FAR)))

    def value(self, coordinate: Array) -> Array:
        if self._log_scale is None:
            return coordinate
        pole, direction = self._log_scale
        return pole + direction * namespace(coordinate).exp(direction * coordinate)

    def rank(self, value: Array) -> Array:
        return (value - self._origin) / self.step

    def at_rank(self, rank: Array) -> Array:
        return self._origin + rank * self.step

    @cached_property
    def _decimals(self) -> int:
        exponents = (Decimal(str(x)).as_tuple().exponent for x in (self._origin, self.step))
        return max(-int(exponent) for exponent in exponents)

    def to_python(self, floats: Array) -> Any:
        values = [float(min(max(x, self.low), self.high)) for x in floats.tolist()]
        if self.gridded:
            values = [round(x, self._decimals) + 0.0 for x in values]
        return np.reshape(values, self.shape).tolist() if self.shape else values[0]


@dataclass(frozen=True)
class Integer(Real):
    """A whole number from `low` to `high`, both included. The model receives an integer."""

    _: KW_ONLY
    step: float | None = 1

    def fault(self) -> str | None:
        fault = super().fault()
        given = (self.low, self.high, self.step or 0.5)
        if fault is None and any(math.isfinite(x) and x % 1 for x in given):
            return f"its bounds and step must be whole, not {self.low}, {self.high} and {self.step}"
        return fault

    def to_python(self, floats: Array) -> Any:
        return floats.round().astype(int).reshape(self.shape).tolist()

    def to_model(self, floats: Array) -> Any:
        return floats.round().astype("int32").reshape(self.shape)


@dataclass(frozen=True)
class Levels(Ordered):
    """One of a list of allowed numbers."""

    values: Sequence[float]
    _: KW_ONLY
    unit: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", plain(self.values))

    def fault(self) -> str | None:
        if fault := _list_fault(self.values, "levels"):
            return fault
        if not all(is_number(x) and math.isfinite(x) for x in self.values):
            return "its levels must be finite numbers; for labels, use Choice"
        if len(set(self.values)) < len(self.values):
            return "one of its levels is listed twice"
        return None

    @cached_property
    def _sorted(self) -> list[float]:
        return sorted(self.values)

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        return np.array(self._sorted, float), np.arange(len(self.values), dtype=float)

    @property
    def gridded(self) -> bool:
        return True

    @property
    def ranks(self) -> tuple[float, float]:
        return 0.0, len(self.values) - 1.0

    @property
    def span(self) -> tuple[float, float]:
        return self.ranks

    def rank(self, value: Array) -> Array:
        return namespace(value).interp(value, *self._table)

    def at_rank(self, rank: Array) -> Array:
        return namespace(rank).interp(rank, *self._table[::-1])

    def coordinate(self, value: Array) -> Array:
        return self.rank(value)

    def value(self, coordinate: Array) -> Array:
        return self.at_rank(coordinate)

    def to_python(self, floats: Array) -> Any:
        return self._sorted[round(self.rank(floats)[0])]


class Unordered(Field):
    """A field that takes one of a list of options."""

    @property
    @abstractmethod
    def options(self) -> Sequence[Any]: ...

    @property
    @abstractmethod
    def features(self) -> Array:
        """The numbers that describe each option, if any: shape (options, features)."""

    @property
    def count(self) -> float:
        return len(self.options)

    def to_python(self, floats: Array) -> Any:
        return plain(self.options[int(floats[0])])

    def from_python(self, value: Any) -> Array:
        if (value := plain(value)) not in self.options:
            raise ValueError(f"must be one of the field's {len(self.options)} options")
        return np.array([float(self.options.index(value))])

    @staticmethod
    def _look_up(table: Any, floats: Array) -> Array:
        return namespace(floats).asarray(table)[floats[0].astype("int32")]


@dataclass(frozen=True)
class Choice(Unordered):
    """One of a list of labels, in no order.

    The model receives the label if all are numbers, and otherwise its position in the list.
    """

    labels: Sequence[str | float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", plain(self.labels))

    def fault(self) -> str | None:
        if fault := _list_fault(self.labels, "labels"):
            return fault
        if not all(isinstance(label, str) or _is_numeric(label, ()) for label in self.labels):
            return "its labels must be text or finite numbers; for whole questions, use Items"
        if len(set(self.labels)) < len(self.labels):
            return "one of its labels is listed twice"
        return None

    @property
    def options(self) -> Sequence[Any]:
        return self.labels

    @property
    def features(self) -> Array:
        return np.zeros((len(self.labels), 0))

    def to_model(self, floats: Array) -> Any:
        if all(map(is_number, self.labels)):
            return self._look_up(self.labels, floats)
        return floats[0].astype("int32")


@dataclass(frozen=True)
class Items(Unordered):
    """One row of a bank of whole questions.

    Rows are dicts with the same keys, or lists of numbers. A session hands out the whole row. The
    model receives a dict of the columns that hold numbers, or the list as an array.
    """

    rows: Sequence[Any]

    def __post_init__(self) -> None:
        rows: Any = self.rows
        is_data_frame = hasattr(rows, "to_dict")
        object.__setattr__(self, "rows", plain(rows.to_dict("records") if is_data_frame else rows))

    def fault(self) -> str | None:
        if fault := _list_fault(self.rows, "rows"):
            return fault
        first = self._cells(self.rows[0])
        shapes = {key: _shape(cell) for key, cell in first.items() if not isinstance(cell, str)}
        for number, cells in enumerate(map(self._cells, self.rows), 1):
            if cells.keys() != first.keys() or not all(isinstance(key, str) for key in cells):
                return f"row {number} must have the columns of row 1, named by text"
            for key, cell in cells.items():
                if not (_is_numeric(cell, shapes[key]) if key in shapes else isinstance(cell, str)):
                    where = f"row {number}, column {key!r}" if key else f"row {number}"
                    return f"{where} holds {cell!r}; a column is all text or all finite numbers"
        return None if shapes else "its rows hold no numbers for the model; for labels, use Choice"

    @staticmethod
    def _cells(row: Any) -> dict[str, Any]:
        return row if isinstance(row, dict) else {"": row}

    @cached_property
    def _columns(self) -> dict[str, Array]:
        cells = [self._cells(row) for row in self.rows]
        keys = [key for key, cell in cells[0].items() if not isinstance(cell, str)]
        return {key: np.array([row[key] for row in cells]) for key in keys}

    @property
    def options(self) -> Sequence[Any]:
        return self.rows

    @property
    def features(self) -> Array:
        return np.hstack([c.reshape(len(c), -1) for c in self._columns.values()]).astype(float)

    def to_model(self, floats: Array) -> Any:
        row = {key: self._look_up(column, floats) for key, column in self._columns.items()}
        return row if isinstance(self.rows[0], dict) else row[""]


def _list_fault(values: object, noun: str) -> str | None:
    if not isinstance(values, list):
        return f"its {noun} must be a list, not {values!r}"
    if not 2 <= len(values) <= limits.OPTIONS:
        return f"it needs from 2 to {limits.OPTIONS:,} {noun}, not {len(values):,}"
    return None


def _shape(cell: Any) -> tuple[int, ...]:
    return (len(cell), *_shape(cell[0])) if isinstance(cell, list) and cell else ()


def _is_numeric(cell: Any, shape: tuple[int, ...]) -> bool:
    if not shape:
        return is_number(cell) and math.isfinite(cell)
    is_row = isinstance(cell, list) and len(cell) == shape[0]
    return is_row and all(_is_numeric(item, shape[1:]) for item in cell)
