"""The one interface behind which every policy runs, live or in simulation."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lindley import limits
from lindley.errors import PolicyFileError, SessionError
from lindley.estimate import Estimate
from lindley.live import repeats
from lindley.live.arrays import Array
from lindley.live.outcomes import OutcomeSpace
from lindley.live.space import DesignSpace


class State(NamedTuple):
    """What a policy knows of a history."""

    trial: Array
    shown: Array  # (trials, size) under a cap on repeats; NaN for the trials to come
    memory: Any


class Policy(ABC):
    """A rule that picks the next design from the history.

    `start`, `propose` and `observe` are pure functions of one history. A session calls them on
    NumPy arrays, and a simulation batches them in JAX. Subclasses fill in the hooks below them.
    """

    space: DesignSpace
    outcome_space: OutcomeSpace
    trials: int

    light = True
    """Whether a trial is so little work that a simulation should run many rollouts at once."""

    @property
    def noise_size(self) -> int:
        """How many uniform random numbers `propose` takes."""
        return 0

    def horizon(self, trials: int | None) -> int:
        """The checked length of an experiment: the policy's own unless `trials` is given."""
        trials = limits.whole("trials", self.trials if trials is None else trials, limits.TRIALS)
        self.space.require_room(trials)
        return trials

    def start(self, trials: int) -> State:
        shown = np.full((trials if self.space.max_repeats else 0, self.space.size), np.nan)
        return State(np.int32(0), shown, self.first_memory(trials))

    def propose(self, state: State, noise: Array) -> Array:
        return self.under_cap(state, *self.suggest(state, noise))

    def observe(self, state: State, design: Array, outcome: Array) -> State:
        trial, shown, _ = state
        if self.space.max_repeats:
            shown = repeats.record(shown, trial, design)
        return State(trial + 1, shown, self.remember(state, design, outcome))

    def under_cap(self, state: State, design: Array, logits: Sequence[Array]) -> Array:
        if not self.space.max_repeats:
            return design
        return repeats.nearest_allowed(self.space, design, logits, state.shown)

    def prepare(self, trials: int) -> None:  # noqa: B027
        """Do now any slow work that a session's first trial would otherwise wait for."""

    def first_memory(self, trials: int) -> Any:
        return ()

    def remember(self, state: State, design: Array, outcome: Array) -> Any:
        return ()

    @abstractmethod
    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        """A design that can be shown, and each unordered field's logits to fall back on."""

    def summary(self, state: State) -> Array:
        """What an amortised posterior may read of the state, as one vector."""
        return np.zeros(0, "float32")

    @property
    def estimated(self) -> Mapping[str, tuple[int, ...]]:
        """The shape of each parameter that `estimate` covers."""
        return {}

    def estimate(self, state: State) -> Estimate:
        raise SessionError(
            "This policy makes no estimates of its own. "
            "Use lindley.posterior(model, session.designs, session.outcomes)."
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        raise PolicyFileError(
            f"A {type(self).__name__} policy has no weights to save. Make it again from its model."
        )
