"""What is read from a file, and how to read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lindley.live.outcomes import OutcomeSpace
from lindley.live.space import DesignSpace

LABELS = ("participant", "condition")
"""Unless `by` says otherwise, trials that differ in these or in their file are fitted apart."""

ESTIMATES = ("trials", "parameter", "mean", "sd", "low", "high", "log_evidence")
"""The columns of a table of estimates, after those that tell its fits apart."""


class Row(NamedTuple):
    """One trial that counts."""

    labels: dict[str, str]  # its file, and those of the reading's labels that the file has
    design: dict[str, Any]
    outcome: Any
    place: str  # where it stands, for messages


@dataclass(frozen=True)
class Reading:
    """A model's spaces, with the settings that `fit` documents."""

    space: DesignSpace
    outcome_space: OutcomeSpace
    columns: Mapping[str, str] = field(default_factory=dict)
    by: tuple[str, ...] | None = None
    pool: bool = False
    decimal: str | None = None
    skip_missing: bool = False

    @property
    def labels(self) -> list[str]:
        return [name for name in dict.fromkeys((*LABELS, *(self.by or ()))) if name != "file"]

    def needs(self, label: str) -> bool:
        """Whether the user named a label, so that every file must have it."""
        mapped = label in self.columns and label not in self.space.fields
        return mapped or label in (self.by or ())
