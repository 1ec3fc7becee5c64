"""The course of a training run: how long it lasts, and what it does when it stalls or collapses.

A run climbs at the peak learning rate, then settles as the rate falls to zero. Every decision rests
on step counts and validation scores, never on the clock, so that a seed fixes the policy.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax import Array, random

from lindley.compute.training.journal import Checkpoint, Journal
from lindley.compute.training.learner import Learner, Position
from lindley.compute.training.validation import clearly_above, widened
from lindley.live.policy import Policy
from lindley.progress import Report

_WORK = 6.5e12  # the most that a default run spends: some minutes on two cores
_FEWEST_STEPS, _MOST_STEPS = 500, 12_000
_NATS, _STEPS = (2, 3, 10, 30), (1200, 2480, 3600, 6000)  # more to learn takes longer
_CLIMB = 0.4  # the share of a run at the peak rate
_WARM_STEPS = 100
_BLUR_STEPS = 250  # in which the blur on designs falls by a factor of e
_OPENING = 0.28  # the share of a run by which a stalled start shows
_TRIES = 3  # starts in which to learn anything at all
_ROUND, _ROUNDS = 350, 35  # steps between later validations, and their most in a long run
_SLIP, _COLLAPSE = 0.03, 0.1  # shares of the best score that a round may lose

_STALLED = (
    f"None of {_TRIES} starts did clearly better than an untrained network. Either the designs "
    "hardly matter, or training has stalled: lindley compare will show which."
)


@dataclass
class Run:
    """One run. `curve` gathers each validation: the steps so far, the score and any action.

    Args:
        steps: The length of the run, or None to fit it to the model.
        effort: A factor on the fitted length.
    """

    learner: Learner
    validate: Callable[[Policy], np.ndarray]
    steps: int | None
    key: Array
    report: Report
    journal: Journal
    effort: float = 1.0
    curve: list[dict[str, Any]] = field(default_factory=list)
    taken: int = 0

    def __post_init__(self) -> None:
        self._stretch = self.effort * self.learner.method.effort
        affordable = np.clip(_WORK / self.learner.work, _FEWEST_STEPS, _MOST_STEPS)
        self._most = self.steps or math.ceil(self._stretch * affordable)
        self._best: Any = None  # the best checkpoint of the best start
        self._expected, self._boldness = self._most, 1.0
        self._longest = max(_ROUND, self._most // _ROUNDS)
        warm = min(2 * _WARM_STEPS, math.ceil(_CLIMB * self._most))
        self._warming = np.minimum(1, 2 * np.arange(1, warm + 1) / warm)  # a start's first rates
        self._fade = math.exp(-1 / min(_BLUR_STEPS, self._most / 16))

    def finish(self, generator: np.random.Generator) -> Checkpoint:
        """Train, and return the last checkpoint unless an earlier one is clearly better."""
        climbed, summit = self._open(generator), math.ceil(_CLIMB * self._most)
        latest, rising = self._best, True
        while climbed < summit and (rising or climbed < _CLIMB * self._deserved(self._best)):
            length = min(max(_WARM_STEPS, climbed // 4), self._longest, summit - climbed)
            planned = max(self._deserved(self._best), round((climbed + length) / _CLIMB))
            self._expected = self.taken - climbed + min(planned, self._most)
            before, latest = latest, self._round(latest, np.ones(length))
            rising, climbed = clearly_above(latest.gains, before.gains, 0.04), climbed + length
        settling = min(self._most, round(climbed / _CLIMB)) - climbed
        self._expected = self.taken + settling
        rates = np.linspace(1, 0, settling, endpoint=False)
        for part in np.array_split(rates, 1 + settling // self._longest) if settling else []:
            latest = self._round(latest, part)
        return self._best if self._fell(latest) else latest

    def note(self, gains: np.ndarray, **more: str) -> None:
        """Add a validation to the curve."""
        lower, upper = gains.mean(1).round(4).tolist()
        self.curve.append({"steps": self.taken, "nats": lower, "upper": upper, **more})

    def _deserved(self, checkpoint: Checkpoint) -> int:
        wanted = float(np.interp(checkpoint.nats, _NATS, _STEPS)) / self.learner.method.step_price
        return self.steps or min(self._most, round(self._stretch * wanted))

    def _open(self, generator: np.random.Generator) -> int:
        """Find a start that learns something. Returns the steps that it has had."""
        fresh = self.learner.fresh(generator)
        untrained = self.journal.next(lambda: self._scored(fresh), None).gains
        length, starts = self._first_start(fresh), 1
        while self.learner.method.may_stall and not clearly_above(self._best.gains, untrained):
            if starts == _TRIES:
                warnings.warn(_STALLED, stacklevel=4)
            if starts == _TRIES or len(self._warming) < _WARM_STEPS:
                break
            self.curve[-1]["action"] = "stalled: started again"
            again, starts = self._train(self.learner.fresh(generator), self._warming), starts + 1
            if length > len(self._warming):
                again = self._train(again.position, np.ones(length - len(self._warming)))
            self._best = max(again, self._best, key=lambda own: own.nats)
            self.curve[-1]["action"] = "started from the best so far"
        return length

    def _first_start(self, fresh: Position) -> int:
        """Returns its steps. They depend on how much it learns as it warms up."""
        self._best, warm = self._train(fresh, self._warming), len(self._warming)
        share = 0 if self.steps else _OPENING / max(1, self.effort)
        if (length := max(warm, round(share * self._deserved(self._best)))) > warm:
            self._best = self._round(self._best, np.ones(length - warm))
        return length

    def _round(self, start: Checkpoint, rates: np.ndarray) -> Checkpoint:
        """Train on. After a slip, go back to the best checkpoint; after a collapse, slow down too.

        The gradient is biased towards what a policy already does well, so a score can drift down.
        """
        latest = self._train(start.position, rates)
        if self._fell(latest, _SLIP):
            collapsed = self._fell(latest, _COLLAPSE)
            self.curve[-1]["action"] = f"{'collapsed' if collapsed else 'slipped'}: went back"
            self._boldness *= 0.6 if collapsed else 1
            return self._best
        if latest.nats > self._best.nats:
            self._best = latest
        return latest

    def _fell(self, latest: Checkpoint, share: float = 0.0) -> bool:
        best = self._best.gains
        return clearly_above(best, latest.gains, share) and not widened(best, latest.gains)

    def _train(self, start: Position, rates: np.ndarray) -> Checkpoint:
        def work() -> tuple[Position, np.ndarray]:
            note = f"at least {self.curve[-1]['nats']:.2f} nats" if self.curve else ""
            key, position = random.fold_in(self.key, self.taken), start
            steps = self.learner.steps(start, key, self._boldness * rates, self._fade)
            for taken, moved in enumerate(steps, self.taken + 1):
                position = moved
                self.report(taken, max(self._expected, taken), note)
            return self._scored(position)

        checkpoint = self.journal.next(work, self._best)
        self.taken += len(rates)
        self.note(checkpoint.gains)
        return checkpoint

    def _scored(self, position: Position) -> tuple[Position, np.ndarray]:
        position = jax.device_get(position)
        return position, self.validate(self.learner.policy(position.weights))
