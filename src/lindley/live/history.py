"""One condition's history: the trials that count, and the policy's state after each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lindley.errors import SessionError
from lindley.estimate import Estimate
from lindley.live.arrays import Array
from lindley.live.fields import plain
from lindley.live.log import Trial, now
from lindley.live.plan import Plan
from lindley.live.policy import State


class _Step(NamedTuple):
    """A trial, and what stood before it."""

    trial: Trial
    state: State
    pending: Array | None


class History:
    """What a session knows of one condition.

    The next design depends on the seed and the counted trials alone, so replaying them resumes.
    Only `ask`, `add`, `replay` and `take_back` change anything: they are the session's to call.
    """

    def __init__(self, plan: Plan, condition: str | None) -> None:
        self.condition = condition
        self.policy, self.trials = plan.policies[condition], plan.trials[condition]
        self._stop, self._seed = plan.stop, [plan.seed, *ascii(condition).encode()]
        self._steps: list[_Step] = []
        self._pending: Array | None = None
        self._noise()  # NumPy imports its generators on first use: not during a trial
        self.policy.prepare(self.trials)
        self._state = self.policy.start(self.trials)

    @property
    def count(self) -> int:
        return len(self._steps)

    @property
    def done(self) -> bool:
        return len(self._steps) >= self.trials or self.stop_reason is not None

    @property
    def stop_reason(self) -> str | None:
        """Why the stopping rule ended this history, if it did."""
        return self._steps[-1].trial.stop_reason if self._steps else None

    @property
    def designs(self) -> list[dict[str, Any]]:
        return [plain(step.trial.design) for step in self._steps]

    @property
    def outcomes(self) -> list[Any]:
        return [plain(step.trial.outcome) for step in self._steps]

    def estimate(self) -> Estimate:
        return self.policy.estimate(self._state)

    def ask(self) -> dict[str, Any]:
        if self._pending is None:
            self._pending = np.asarray(self.policy.propose(self._state, self._noise()), float)
        return self.policy.space.to_python(self._pending)

    def draft(self, shown: Mapping[str, Any] | None, extra: dict[str, Any]) -> tuple[Trial, Array]:
        """The trial that is under way, with no outcome yet, and the floats of its design."""
        space, floats = self.policy.space, self._pending
        design = proposed = None if floats is None else space.to_python(floats)
        if shown is not None:
            if not isinstance(shown, Mapping):
                raise SessionError(f"shown must be a dict of design fields, not {shown!r:.80}.")
            design = (proposed or {}) | plain(shown)
            checked = space.from_python(design)
            floats = floats if design == proposed else checked  # so that a replay is exact
        if design is None:
            raise SessionError("No design is waiting. Call ask() first, or pass shown={...}.")
        return Trial(self.condition, self.count + 1, proposed, design, None, extra, now()), floats

    def conclude(self, trial: Trial, design: Array, outcome: Any) -> State:
        """Fill in a draft's outcome, and return the state that follows."""
        floats = self.policy.outcome_space.from_python(outcome)
        state = self.policy.observe(self._state, design, floats)
        trial.outcome = self.policy.outcome_space.to_python(floats)
        trial.stop_reason = self._stop.reason(self.policy, state) if self._stop else None
        return state

    def add(self, trial: Trial, state: State) -> None:
        self._steps.append(_Step(trial, self._state, self._pending))
        self._state, self._pending = state, None

    def replay(self, trial: Trial) -> None:
        """Add a trial from a log."""
        self.require_running()
        self.policy.space.from_python(trial.design)  # no field may fall back on the proposal
        if trial.proposed is not None:
            self.ask()
        self.add(trial, self.conclude(*self.draft(trial.design, {}), trial.outcome))

    def take_back(self) -> None:
        trial, self._state, self._pending = self._steps.pop()
        trial.status = "undone"

    def require_running(self) -> None:
        if not self.done:
            return
        what = "The session" if self.condition is None else f"Condition {self.condition!r}"
        ended = f"{what} has ended, after {self.count} trials"
        if self.stop_reason:
            raise SessionError(f"{ended}: {self.stop_reason}.")
        raise SessionError(f"{ended}. For a longer one, start with Session(policy, trials=...).")

    def _noise(self) -> Array | None:
        size = self.policy.noise_size
        return np.random.default_rng([self.count, *self._seed]).random(size) if size else None
