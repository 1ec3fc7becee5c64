"""Two questionnaires that are in use for temporal discounting, as policies for `discounting`."""

import math
from collections.abc import Sequence

import numpy as np

from lindley.errors import SettingError
from lindley.live.arrays import Array, namespace
from lindley.live.fields import Real
from lindley.live.networks.base import row
from lindley.live.outcomes import OutcomeSpace
from lindley.live.policy import Policy, State
from lindley.live.space import DesignSpace

# Kirby, Petry and Bickel (1999), in their order.
_NOW = [54, 55, 19, 31, 14, 47, 15, 25, 78, 40, 11, 67, 34, 27, 69, 49, 80, 24, 33, 28]
_LATER = [55, 75, 25, 85, 25, 50, 35, 60, 80, 55, 30, 75, 35, 50, 85, 60, 85, 35, 80, 30]
_DAYS = [117, 61, 53, 7, 19, 160, 13, 14, 162, 62, 7, 119, 186, 21, 91, 89, 157, 29, 14, 179]

_DELAYS = [7.0, 30, 90, 365]
_BLOCK = 5


class Questionnaire(Policy):
    space = DesignSpace({"amount": Real(0, 100.0), "delay": Real(0, math.inf, unit="days")})
    outcome_space = OutcomeSpace(low=0, high=1, discrete=True)
    trials = 20

    def horizon(self, trials: int | None) -> int:
        if (trials := super().horizon(trials)) > self.trials:
            name = type(self).__name__
            raise SettingError(f"{name}'s questionnaire has {self.trials} items, not {trials}.")
        return trials


class Kirby(Questionnaire):
    """The first 20 items of Kirby, Petry and Bickel (1999), scaled to a later amount of 100."""

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        return row(np.stack([100 * np.divide(_NOW, _LATER), _DAYS], 1), state.trial), []


class Frye(Questionnaire):
    """Frye et al. (2016): five questions at each of four delays, which bisect the amount.

    The memory is the next amount.
    """

    def first_memory(self, trials: int) -> Array:
        return np.float64(50)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        delay = row(np.array(_DELAYS), state.trial // _BLOCK)
        return namespace(state.trial).stack([state.memory, delay]), []

    def remember(self, state: State, design: Array, outcome: Array) -> Array:
        place = state.trial % _BLOCK
        moved = design[0] + (2 * outcome[0] - 1) * 25 * 0.5**place
        return namespace(state.trial).where(place == _BLOCK - 1, 50, moved)
