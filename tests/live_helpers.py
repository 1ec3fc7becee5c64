"""Policies for the tests of live sessions. They need NumPy alone."""

from statistics import NormalDist

import numpy as np

import lindley
from lindley.live.outcomes import OutcomeSpace
from lindley.live.random_policy import RandomPolicy
from lindley.live.space import DesignSpace

YES_NO = OutcomeSpace(low=0, high=1, discrete=True)


def chance(trials=6, outcomes=YES_NO, **fields):
    fields = fields or {"level": lindley.Real(-40, 0, step=0.5, unit="dB")}
    return RandomPolicy(DesignSpace(fields), outcomes, trials)


class Gaussian(lindley.Estimate):
    def __init__(self, mean, sd):
        self.mean, self.sd = {"mu": mean}, {"mu": sd}

    def _quantile(self, share):
        return {"mu": NormalDist(self.mean["mu"], self.sd["mu"]).inv_cdf(share)}


class Averager(lindley.Policy):
    """Outcomes are mu plus standard normal noise, and mu is standard normal. It shows its mean."""

    space, outcome_space, trials = DesignSpace({"x": lindley.Real()}), OutcomeSpace(), 20

    @property
    def estimated(self):
        return {"mu": ()}

    def first_memory(self, trials):
        return 0.0

    def remember(self, state, design, outcome):
        return state.memory + float(outcome[0])

    def suggest(self, state, noise):
        return np.array([self.estimate(state).mean["mu"]]), []

    def estimate(self, state):
        precision = 1 + int(state.trial)
        return Gaussian(state.memory / precision, precision**-0.5)


def answer(session, *outcomes):
    for outcome in outcomes:
        session.ask()
        session.tell(outcome)
    return session
