"""The result of scoring a policy."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Score:
    """A bracket on a policy's expected information gain, in nats.

    Attributes:
        lower: The mean of a lower bound.
        upper: The mean of an upper bound.
        error: The standard error of `lower`.
        upper_error: The standard error of `upper`.
        estimator: The name of the estimator that ran.
        samples: Its contrastive samples, temperatures or points.
        notes: What a reader must know, such as that a bound is saturated.
        gains: Each rollout's two terms, of shape (2, rollouts). Scores with the same model and
            seed share their participants, so differences between their gains are paired.
    """

    lower: float
    upper: float
    error: float
    upper_error: float
    estimator: str
    samples: int
    trials: int
    rollouts: int
    notes: tuple[str, ...] = ()
    gains: np.ndarray = field(default_factory=lambda: np.empty((2, 0)), repr=False, compare=False)

    def summary(self) -> dict[str, Any]:
        """All but the gains, as a policy file holds it."""
        return {name: value for name, value in vars(self).items() if name != "gains"}

    def __str__(self) -> str:
        method = f"{self.estimator}, {self.trials} trials, {self.rollouts:,} rollouts"
        bracket = f"{self.lower:.3f} to {self.upper:.3f} ± {self.error:.3f} nats ({method})"
        return "\n".join([bracket, *self.notes])
