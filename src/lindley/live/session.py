"""A session: one participant's experiment, run trial by trial."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley import limits
from lindley.errors import SessionError
from lindley.live.arrays import Array
from lindley.live.fields import plain
from lindley.live.policy import Policy


class Session:
    """Ask a policy for designs and tell it the outcomes.

    Args:
        policy: Any policy. Sessions that share one share no state.
        trials: The length of the experiment, if it is not the policy's own horizon.
        seed: Fixes the designs of a policy that draws random numbers. A trained one draws none.
    """

    def __init__(
        self, policy: Policy, *, trials: int | None = None, seed: int | None = None
    ) -> None:
        if not isinstance(policy, Policy):
            raise SessionError(
                f"A session needs a policy, not {policy!r:.80}. Read one with lindley.load(path)."
            )
        self.policy = policy
        self.trials = policy.horizon(trials)
        if seed is not None:
            seed = limits.whole("seed", seed, limits.SEED, least=0)
        self._random = np.random.default_rng(seed) if policy.noise_size else None
        policy.prepare(self.trials)
        self._state = policy.start(self.trials)
        self._pending: Array | None = None
        self._history: list[tuple[dict[str, Any], Any]] = []

    @property
    def done(self) -> bool:
        return len(self._history) >= self.trials

    @property
    def designs(self) -> list[dict[str, Any]]:
        """The designs shown so far."""
        return [plain(design) for design, _ in self._history]

    @property
    def outcomes(self) -> list[Any]:
        """The outcomes told so far."""
        return [plain(outcome) for _, outcome in self._history]

    def ask(self) -> dict[str, Any]:
        """The next design, in plain Python values. It stays the same until `tell`."""
        self._require_running()
        if self._pending is None:
            noise = self._random.random(self.policy.noise_size) if self._random else None
            self._pending = np.asarray(self.policy.propose(self._state, noise), float)
        return self.policy.space.to_python(self._pending)

    def tell(self, outcome: Any, *, shown: Mapping[str, Any] | None = None) -> None:
        """Record a trial's outcome.

        Args:
            shown: The fields that differed from the design asked for. They are used as given,
                even off the grid. With every field given, no `ask` need come first.
        """
        self._require_running()
        space, outcome_space = self.policy.space, self.policy.outcome_space
        design = self._pending
        values = {} if design is None else space.to_python(design)
        if shown is not None:
            if not isinstance(shown, Mapping):
                raise SessionError(f"shown must be a dict of design fields, not {shown!r:.80}.")
            values |= plain(shown)
            design = space.from_python(values)
        if design is None:
            raise SessionError("No design is waiting. Call ask() first, or pass shown={...}.")
        floats = outcome_space.from_python(outcome)
        self._state = self.policy.observe(self._state, design, floats)
        self._history.append((values, outcome_space.to_python(floats)))
        self._pending = None

    def _require_running(self) -> None:
        if self.done:
            raise SessionError(
                f"The session has ended, after {self.trials} trials. "
                "For a longer one, start with Session(policy, trials=...)."
            )
