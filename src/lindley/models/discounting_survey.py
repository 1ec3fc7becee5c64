"""Temporal discounting as a questionnaire for real people."""

import numpyro.distributions as dist

from lindley import Integer, Levels, Model
from lindley.models.discounting import discounting

_DELAYS = [
    *(1, 2, 3, 4, 5, 7, 10, 14, 21),
    *(30 * months for months in (1, 2, 3, 4, 6, 9, 18)),
    *(365 * years for years in (1, 2, 3, 5, 7, 10, 15, 25)),
]


def discounting_survey(*, trials: int = 20) -> Model:
    """Would you prefer $49 today, or $100 in 3 months? The outcome is 1 for later.

    People vary more, and slip more often, than the simulated ones of `discounting` do.
    """
    return discounting(lapse=0.02, trials=trials).replace(
        prior={"log_k": dist.Normal(-4.25, 3.0), "alpha": dist.LogNormal(1.2, 0.9)},
        design={"amount": Integer(1, 99), "delay": Levels(sorted(_DELAYS), unit="days")},
        max_repeats=1,
        question="Would you prefer ${amount} today, or $100 in {delay:duration}?",
        answers=["${amount} today", "$100 in {delay:duration}"],
    )
