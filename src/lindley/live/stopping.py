"""A rule that ends an experiment early, once the estimate is sharp enough."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lindley import limits
from lindley.errors import SettingError
from lindley.live.fields import is_number
from lindley.live.policy import Policy, State


@dataclass(frozen=True)
class Stop:
    """Stop once every named parameter's sd is at most its limit.

    Args:
        sd: The limit for each parameter. For an array, it holds for every entry.
        least_trials: Never stop before this many trials.
    """

    sd: Mapping[str, float]
    least_trials: int

    def __post_init__(self) -> None:
        named = self.sd if isinstance(self.sd, Mapping) else {}
        if not named or not all(is_number(x) and 0 < x < math.inf for x in named.values()):
            raise SettingError(
                "sd must give a positive limit for each parameter, such as {'threshold': 0.5}, "
                f"not {self.sd!r:.80}."
            )
        object.__setattr__(self, "sd", {name: float(x) for name, x in named.items()})
        limits.hold_whole(self, least_trials=(1, limits.TRIALS))

    def require_fit(self, policy: Policy, trials: int) -> None:
        """Raise if the rule could never end this experiment."""
        if not policy.estimated:
            raise SettingError("This policy makes no estimates, so it can take no stopping rule.")
        for name in self.sd:
            if name not in policy.estimated:
                raise SettingError(
                    f"The rule names {name!r}, but the policy estimates {list(policy.estimated)}."
                )
        if self.least_trials > trials:
            raise SettingError(
                f"least_trials is {self.least_trials}, but the experiment has {trials} trials."
            )

    def reason(self, policy: Policy, state: State) -> str | None:
        """Why to stop now, if the rule is met."""
        if state.trial < self.least_trials:
            return None
        sd = policy.estimate(state).sd
        widest = {name: float(np.max(sd[name])) for name in self.sd}
        if not all(widest[name] <= limit for name, limit in self.sd.items()):
            return None
        return " and ".join(
            f"the sd of {name} is {widest[name]:.3g}, within the limit of {limit:g}"
            for name, limit in self.sd.items()
        )
