"""An honest score for checkpoints: a true lower bound, on participants that training never sees."""

import numpy as np
from jax import Array

from lindley.compute.bounds import Annealed, Contrastive
from lindley.compute.model import Model
from lindley.compute.panel import Panel, standard_error
from lindley.live.policy import Policy

_QUICK, _UNBOUNDED = Contrastive(4096), Annealed(2048)


class Validator:
    def __init__(self, model: Model, trials: int, key: Array) -> None:
        self._panel = Panel(model, trials, 256, key)

    def __call__(self, policy: Policy) -> np.ndarray:
        """A lower bound's term for each participant."""
        groups = list(self._panel.play(policy))
        gains = self._panel.gains(_QUICK, groups)
        if _QUICK.saturated(gains):
            gains = self._panel.gains(_UNBOUNDED, groups)
        return gains[0]


def clearly_above(first: np.ndarray, second: np.ndarray, share: float = 0.0) -> bool:
    """Whether the first score leads by two paired standard errors, and by a share of itself."""
    lead = first - second
    return bool(lead.mean() > max(2 * standard_error(lead), share * first.mean()))
