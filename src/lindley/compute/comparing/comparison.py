"""What a comparison found, and what that means."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lindley.compute.comparing.tracking import LEVEL
from lindley.compute.panel import standard_error


@dataclass(frozen=True, eq=False)
class Result:
    """One policy's measurements."""

    lengths: np.ndarray
    """The numbers of trials at which information was measured."""
    gains: np.ndarray
    """Each rollout's terms of the two bounds, of shape (lengths, 2, rollouts)."""
    errors: np.ndarray
    """The RMS error of each number's posterior mean after each trial: (trials, numbers)."""
    coverage: np.ndarray
    """How often each number's last 90% interval held the truth."""
    seconds: float
    """The time of one live `ask` and `tell`."""
    notes: tuple[str, ...]

    @property
    def information(self) -> np.ndarray:
        """The lower and upper bound at each length: (lengths, 2)."""
        return self.gains.mean(2)

    def trials_to(self, nats: float) -> float:
        """How many trials bring the lower bound to some level that it reaches."""
        rising = np.maximum.accumulate([0, *self.information[:, 0]])
        return float(np.interp(nats, rising, [0, *self.lengths]))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Results by name. The first policy is the one that the others are held against."""

    results: dict[str, Result]
    numbers: Sequence[str]
    """The name of each number of a theta."""
    targets: Sequence[str]
    mismatched: bool
    """Whether participants followed another model than the one assumed."""

    @property
    def trials(self) -> int:
        return len(self._first.errors)

    @property
    def rollouts(self) -> int:
        return self._first.gains.shape[2]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each policy: its bracket in nats, and the trials that the first one saves."""
        rows = {
            name: {
                "lower": result.information[-1, 0],
                "upper": result.information[-1, 1],
                "error": standard_error(result.gains[-1, 0]),
                "trials saved": self._saved(result),
                "ms a design": 1000 * result.seconds,
            }
            for name, result in self.results.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each number of a theta and each policy, at the end of the experiment."""
        rows = {
            (number, name): {"RMS error": r.errors[-1, i], f"{LEVEL:.0%} coverage": r.coverage[i]}
            for i, number in enumerate(self.numbers)
            for name, r in self.results.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    @property
    def verdicts(self) -> list[str]:
        """A sentence for each rival. A lead counts if it clears both brackets and the noise."""
        first, *rivals = self.results
        return [self._verdict(first, name) for name in rivals]

    @property
    def notes(self) -> list[str]:
        """Where a bracket is loose, or a design's range is limiting."""
        return [f"{name}: {note}" for name, own in self.results.items() for note in own.notes]

    @property
    def setting(self) -> str:
        text = f"{self.trials} trials, on the same {self.rollouts:,} simulated participants. "
        text += f"Information is in nats, about {', '.join(self.targets)}."
        return text + " Participants follow the true model, not the assumed one." * self.mismatched

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report with plots, as one HTML file that needs nothing else."""
        from lindley.compute.comparing.report import save

        save(self, path)

    def __repr__(self) -> str:
        tables = (table.to_string(float_format=figure) for table in (self.table, self.estimates))
        return "\n\n".join([self.setting, *tables, "\n".join(self.verdicts + self.notes)]).rstrip()

    @property
    def _first(self) -> Result:
        return next(iter(self.results.values()))

    def _saved(self, rival: Result) -> float:
        """The rival's trials less the first policy's, to reach what the weaker of the two does."""
        level = min(result.information[-1, 0] for result in (self._first, rival))
        return rival.trials_to(level) - self._first.trials_to(level)

    def _verdict(self, first: str, name: str) -> str:
        ours, theirs = self._first.gains[-1], self.results[name].gains[-1]
        lead, trials = (ours - theirs)[0], abs(self._saved(self.results[name]))
        size = f"{abs(lead.mean()):.2f} ± {standard_error(lead):.2f} nats"
        for better, worse, gap in (
            (first, name, ours[0] - theirs[1]),
            (name, first, theirs[0] - ours[1]),
        ):
            if gap.mean() > 2 * standard_error(gap):
                return (
                    f"{better} is better than {worse}, by {size}: "
                    f"it learns as much in {trials:.1f} fewer trials."
                )
        return f"{first} and {name} cannot be told apart here: they differ by {size}."


def figure(value: float) -> str:
    """A number as tables show it."""
    return f"{value:.2f}" if value == 0 or 0.1 <= abs(value) < 1e6 else f"{value:.2g}"
