"""A design space: named fields laid side by side in one vector."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lindley import limits
from lindley.errors import ModelError, SessionError
from lindley.live.arrays import Array, namespace
from lindley.live.fields import Field, Ordered, Real, Unordered


@dataclass(frozen=True)
class DesignSpace:
    """The designs that can be shown.

    A design is a vector of floats: the ordered fields' numbers, then one index (a *pick*) for each
    unordered field. Methods take any number of leading batch axes unless they say otherwise.
    """

    fields: Mapping[str, Field]
    max_repeats: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.fields, Mapping) or not self.fields:
            raise ModelError(
                "design must be a dict of named fields, such as {'level': lindley.Real(0, 1)}, "
                f"not {self.fields!r:.80}."
            )
        object.__setattr__(self, "fields", dict(self.fields))
        for name, field in self.fields.items():
            if not isinstance(name, str) or not isinstance(field, Field):
                raise ModelError(
                    f"Design field {name!r} must be named by text and be a Real, Integer, Levels, "
                    f"Choice or Items, not {field!r:.80}."
                )
            if fault := field.fault():
                raise ModelError(f"Design field {name!r}: {fault}.")
        if self.size > limits.DESIGN_NUMBERS:
            raise ModelError(
                f"A design holds {self.size:,} numbers; the limit is {limits.DESIGN_NUMBERS}."
            )
        if self.max_repeats is not None:
            cap = limits.whole("max_repeats", self.max_repeats, limits.TRIALS)
            object.__setattr__(self, "max_repeats", cap)
            if not self.counted:
                raise ModelError(
                    "max_repeats needs a field with separate values. Give a Real field a step=."
                )

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Where each field lies in a design."""
        slices, start = {}, 0
        for name in sorted(self.fields, key=lambda name: isinstance(self.fields[name], Unordered)):
            slices[name] = slice(start, start := start + self.fields[name].size)
        return slices

    @cached_property
    def ordered(self) -> list[tuple[Ordered, slice]]:
        return [(f, self.slices[n]) for n, f in self.fields.items() if isinstance(f, Ordered)]

    @cached_property
    def unordered(self) -> list[Unordered]:
        return [field for field in self.fields.values() if isinstance(field, Unordered)]

    @cached_property
    def size(self) -> int:
        return sum(field.size for field in self.fields.values())

    @cached_property
    def dimensions(self) -> int:
        """The number of coordinates."""
        return self.size - len(self.unordered)

    @cached_property
    def columns(self) -> list[Field]:
        """The field behind each float of a design."""
        return [self.fields[name] for name in self.slices for _ in range(self.fields[name].size)]

    @cached_property
    def counted(self) -> list[int]:
        """The floats by which repeats are counted: all but those on a continuum."""
        return [i for i, f in enumerate(self.columns) if not isinstance(f, Ordered) or f.gridded]

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """The least and greatest value of each coordinate."""
        spans = [field.span for field, _ in self.ordered for _ in range(field.size)]
        low, high = np.reshape(np.array(spans, float), (-1, 2)).T
        return low, high

    @cached_property
    def bounded(self) -> Array:
        """Whether each coordinate's field has two finite bounds."""
        return np.array([f.bounded for f, _ in self.ordered for _ in range(f.size)], bool)

    def _map(self, method: str, array: Array) -> Array:
        parts = [getattr(field, method)(array[..., where]) for field, where in self.ordered]
        if len(parts) == 1:
            return parts[0]
        return namespace(array).concatenate(parts, -1) if parts else array[..., :0]

    def coordinates(self, design: Array) -> Array:
        return self._map("coordinate", design)

    def values(self, coordinates: Array) -> Array:
        """The numbers at some coordinates within the span, not yet on their grids."""
        return self._map("value", coordinates)

    def snap(self, values: Array) -> Array:
        return self._map("snap", values)

    def grid_steps(self, coordinates: Array) -> Array:
        """The distance between neighbouring allowed values at some coordinates: 0 with no grid."""
        return self._map("grid_step", coordinates)

    def picks(self, design: Array) -> Array:
        return design[..., self.dimensions :].astype("int32")

    def logits_for(self, design: Array) -> list[Array]:
        """Each unordered field's logits, for a policy that has settled on one design."""
        picks = zip(self.picks(design), self.unordered, strict=True)
        return [1.0 * (pick == np.arange(field.count)) for pick, field in picks]

    def design(self, coordinates: Array, picks: Array) -> Array:
        """The design that can be shown nearest to any coordinates."""
        xp, (low, high) = namespace(coordinates, picks), self.span
        values = self.snap(self.values(xp.minimum(xp.maximum(coordinates, low), high)))
        return xp.concatenate([values, picks], -1) if self.unordered else values

    def require_room(self, trials: int) -> None:
        """Raise if the cap on repeats leaves too few designs for an experiment."""
        distinct = math.prod(self.columns[i].count for i in self.counted)
        if self.max_repeats is not None and distinct * self.max_repeats < trials:
            raise ModelError(
                f"{distinct:.0f} distinct designs with max_repeats={self.max_repeats} fill "
                f"{distinct * self.max_repeats:.0f} trials, not {trials}. Raise max_repeats, "
                "allow more designs or run fewer trials. (A Real without a step= is not counted.)"
            )

    def to_model(self, design: Array) -> dict[str, Any]:
        """One design as the model's outcome function receives it."""
        return {name: f.to_model(design[self.slices[name]]) for name, f in self.fields.items()}

    def to_python(self, design: Array) -> dict[str, Any]:
        """One design as a dict of plain values."""
        return {name: f.to_python(design[self.slices[name]]) for name, f in self.fields.items()}

    def from_python(self, design: Mapping[str, Any]) -> Array:
        """One design from a dict of the values that were shown, which need not be on the grid."""
        if set(design) != set(self.fields):
            raise SessionError(f"A design has the fields {list(self.fields)}, not {list(design)}.")
        floats = np.empty(self.size)
        for name, field in self.fields.items():
            try:
                floats[self.slices[name]] = field.from_python(design[name])
            except ValueError as error:
                raise SessionError(f"{name!r} was {design[name]!r}, but {error}.") from None
        return floats

    def mismatch(self, other: "DesignSpace") -> str | None:
        """Why this space's designs could not be shown in another, if they could not."""
        if list(self.slices) != list(other.slices):
            return f"the fields are {list(self.slices)} against {list(other.slices)}"
        for name, field in self.fields.items():
            theirs = other.fields[name]
            if isinstance(field, Real) and isinstance(theirs, Real) and not theirs.gridded:
                if (field.shape, field.unit) != (theirs.shape, theirs.unit):
                    return f"field {name!r} differs in its shape or unit"
                if field.low < theirs.low or field.high > theirs.high:
                    return f"field {name!r} has a wider range"
            elif field != theirs:
                return f"field {name!r} has other values"
        if (self.max_repeats or math.inf) > (other.max_repeats or math.inf):
            return f"it may repeat a design more than {other.max_repeats} times"
        return None
