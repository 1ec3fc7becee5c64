"""Limits on input, set above real use, so that a slip is refused before it costs time or memory."""

import math
import numbers

from lindley.errors import SettingError

TRIALS = 2_000
PARAMETERS = 256
DESIGN_NUMBERS = 256
OUTCOME_NUMBERS = 1_024
OPTIONS = 20_000
STEPS = 10**8
EFFORT = 1_000
ROLLOUTS = 2**20
SAMPLES = 10**9
PARTICLES = 2**20
ONLINE_SAMPLES = 2**13
BATCH = 2**14
SIMULATED = 2**29
SEED = 2**32 - 1
HISTORIES = 2**14
RECORDED_TRIALS = 100_000
TABLE_BYTES = 2**30
LOG_BYTES = 2**28
CONDITIONS = 256
POLICY_BYTES = 64 * 2**20


def whole(name: str, value: object, most: int, least: int = 1) -> int:
    """Return `value` as an int, or raise if it is no whole number from `least` to `most`."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or not least <= int(value) <= most:  # type: ignore[call-overload]
        raise SettingError(
            f"{name} must be a whole number from {least} to {most:,}, not {value!r}."
        )
    return int(value)  # type: ignore[call-overload]


def positive(name: str, value: object) -> float:
    """Return `value` as a float, or raise if it is no finite number above zero."""
    if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise SettingError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def hold_whole(frozen: object, **ranges: tuple[int, int]) -> None:
    """Check some fields of a frozen dataclass, and store each as a plain int."""
    for name, (least, most) in ranges.items():
        object.__setattr__(frozen, name, whole(name, getattr(frozen, name), most, least))
