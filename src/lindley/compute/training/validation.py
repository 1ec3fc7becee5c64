"""An honest score for checkpoints: a true bracket, on participants that training never sees."""

import numpy as np
from jax import Array

from lindley.compute.bounds import Annealed, Contrastive, Sequential
from lindley.compute.model import Model
from lindley.compute.panel import Panel, gap, standard_error
from lindley.live.policy import Policy

_QUICK, _UNBOUNDED, _PATIENT = Contrastive(4096), Annealed(2048), Sequential(1024)
_LOOSE = 0.2  # the width of a bracket that says too little, as a share of its lower end
_WILD = 5.0  # nats: the most that one participant's upper bound counts for


class Validator:
    def __init__(self, model: Model, trials: int, key: Array, participants: int = 256) -> None:
        self._panel = Panel(model, trials, participants, key)

    def __call__(self, policy: Policy) -> np.ndarray:
        """The two bounds' terms for each participant: shape (2, participants)."""
        groups = list(self._panel.play(policy))
        gains = self._panel.gains(_QUICK, groups)
        if not _QUICK.saturated(gains):
            return gains
        gains = self._panel.gains(_UNBOUNDED, groups)
        if gap(gains) > _LOOSE * gains[0].mean():
            gains = min(gains, self._panel.gains(_PATIENT, groups), key=gap)
        return gains


def clearly_above(first: np.ndarray, second: np.ndarray, share: float = 0.0) -> bool:
    """Whether the first lower bound leads by two paired standard errors, and a share of itself."""
    lead = first[0] - second[0]
    return bool(lead.mean() > max(2 * standard_error(lead), share * first[0].mean()))


def widened(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether the upper bound clearly rose. A fall in the lower may then be the estimator's.

    The sharper a policy's posteriors, the looser a bracket of a fixed cost can be.
    """
    rise = np.clip(after[1] - before[1], -_WILD, _WILD)
    return bool(rise.mean() > 2 * standard_error(rise))
