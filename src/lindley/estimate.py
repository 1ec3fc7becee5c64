"""What is believed of a participant's parameters."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from lindley.errors import SettingError
from lindley.live.fields import is_number


class Estimate(ABC):
    """Each parameter's posterior, by name: a float, or a NumPy array in the parameter's shape."""

    mean: dict[str, Any]
    sd: dict[str, Any]

    @abstractmethod
    def _quantile(self, share: float) -> dict[str, Any]: ...

    def interval(self, level: float = 0.9) -> dict[str, tuple[Any, Any]]:
        """The ends of the central interval that holds this share of the posterior."""
        require_level(level)
        low, high = self._quantile((1 - level) / 2), self._quantile((1 + level) / 2)
        return {name: (low[name], high[name]) for name in low}

    def __repr__(self) -> str:
        lines = []
        for name, ends in self.interval().items():
            mean, sd, low, high = np.broadcast_arrays(self.mean[name], self.sd[name], *ends)
            for place in np.ndindex(mean.shape):
                digits = decimals(float(sd[place]))
                a, b, c, d = (f"{x[place]:.{digits}f}" for x in (mean, sd, low, high))
                lines.append(f"{element_name(name, place)}: {a} ± {b} (90% from {c} to {d})")
        return "\n".join(lines)


def require_level(level: float) -> None:
    if not (is_number(level) and 0 < level < 1):
        raise SettingError(f"level must lie between 0 and 1, such as 0.9, not {level!r:.80}.")


def decimals(sd: float) -> int:
    """How many to print: down to the second digit of the sd."""
    return int(np.clip(1 - np.floor(np.log10(sd or 1)), 0, 12))


def element_name(name: str, place: tuple[int, ...]) -> str:
    """One number of an array, as tables name it: `sources[0,1]`."""
    return f"{name}[{','.join(map(str, place))}]" if place else name
