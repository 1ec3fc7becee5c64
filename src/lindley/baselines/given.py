"""The designs that an experimenter uses now, as a policy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lindley import limits
from lindley.compute.model import Model, require_model
from lindley.errors import SessionError, SettingError
from lindley.live.arrays import Array
from lindley.live.networks.base import row
from lindley.live.policy import Policy, State
from lindley.live.repeats import used_up
from lindley.live.space import DesignSpace


class Listed(Policy):
    """Shows a list of designs in order. The memory is the list.

    Args:
        designs: A dict for each trial, such as `{"level": -18.5}`.
    """

    def __init__(self, model: Model, designs: Sequence[Mapping[str, Any]]) -> None:
        self.space, self.outcome_space = require_model(model).space, model.traits.outcome_space
        self._designs, self.trials = checked_designs(self.space, designs), len(designs)
        self.horizon(None)
        for count in range(self.trials if self.space.max_repeats else 0):
            if used_up(self.space, self._designs[count, None], self._designs[:count]).any():
                raise SettingError(
                    f"Design {count + 1}, {dict(designs[count])}, is shown more often than the "
                    f"model's max_repeats={self.space.max_repeats} allows."
                )

    def horizon(self, trials: int | None) -> int:
        if (trials := super().horizon(trials)) > self.trials:
            raise SettingError(f"The list has {self.trials} designs, not {trials}.")
        return trials

    def first_memory(self, trials: int) -> Array:
        return self._designs

    def remember(self, state: State, design: Array, outcome: Array) -> Array:
        return state.memory

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        design = row(state.memory, state.trial)
        return design, self.space.logits_for(design)


def checked_designs(space: DesignSpace, designs: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """A user's list of designs, of shape (count, size). Each must be one that can be shown."""
    if not (isinstance(designs, Sequence) and all(isinstance(d, Mapping) for d in designs)):
        raise SettingError(f"designs must be a list of dicts, not {designs!r:.80}.")
    limits.whole("The number of designs", len(designs), limits.OPTIONS)
    return np.array([_checked(space, *numbered) for numbered in enumerate(designs, 1)])


def _checked(space: DesignSpace, number: int, design: Mapping[str, Any]) -> Array:
    try:
        floats = space.from_python(design)
    except SessionError as error:
        raise SettingError(f"Design {number}: {error}") from None
    nearest = space.design(space.coordinates(floats), space.picks(floats))
    if not np.allclose(nearest, floats, 1e-6, 1e-12):
        raise SettingError(
            f"Design {number}, {dict(design)}, is off the model's range or grid. The nearest "
            f"that can be shown is {space.to_python(nearest)}."
        )
    return floats
