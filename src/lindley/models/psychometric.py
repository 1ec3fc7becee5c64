"""A psychometric function, with the ranges of the QUEST+ example (Watson 2017)."""

from typing import Any

import jax.numpy as jnp
import numpyro.distributions as dist
from jax.nn import sigmoid
from jax.scipy.special import ndtr

from lindley import Model, Real, SettingError

_CURVES = {
    "weibull": lambda drive: -jnp.expm1(-(10 ** jnp.minimum(drive / 20, 2))),
    "logistic": lambda drive: sigmoid(drive / 5),
    "normal": lambda drive: ndtr(drive / 8),
}


def psychometric(
    curve: str = "weibull",
    *,
    levels: tuple[float, float] = (-40, 0),
    step: float | None = 1,
    slopes: tuple[float, float] = (2, 5),
    guess: float = 0.5,
    most_lapse: float = 0.04,
    trials: int = 32,
) -> Model:
    """The chance of a correct answer rises with the level, in dB, from `guess` to 1 - lapse.

    The curves are scaled so that one slope gives each about the same steepness.
    """
    if curve not in list(_CURVES):
        raise SettingError(f"curve must be one of {list(_CURVES)}, not {curve!r}.")

    def outcome(theta: dict[str, Any], design: dict[str, Any]) -> dist.Distribution:
        seen = _CURVES[curve](theta["slope"] * (design["level"] - theta["threshold"]))
        return dist.Bernoulli(guess + (1 - guess - theta["lapse"]) * seen)

    return Model(
        prior={
            "threshold": dist.Uniform(*map(float, levels)),
            "slope": dist.Uniform(*map(float, slopes)),
            "lapse": dist.Uniform(0.0, most_lapse),
        },
        design={"level": Real(*levels, step=step, unit="dB")},
        outcome=outcome,
        trials=trials,
    )
