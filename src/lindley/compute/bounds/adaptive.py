"""Contrastive bounds whose proposal is an amortised posterior, as in the paper's appendix B.

It reads the policy's state, and is fitted to the model being scored, on rollouts of its own.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.nn import log_softmax

from lindley.compute.amortise import Amortiser
from lindley.compute.bounds.base import Free, moving_of
from lindley.compute.bounds.proposals import Proposal, Proposing, coupled
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.online import Online
from lindley.compute.simulate import Rollouts
from lindley.errors import SettingError
from lindley.live.estimator import log_scales_of
from lindley.live.networks.base import Weights
from lindley.live.policy import Policy

_ROUNDS = 10
_COMPONENTS = 6


@dataclass(frozen=True)
class Adaptive(Proposing):
    samples: int = 2**14
    readers: dict[Free, Any] = field(default_factory=dict, compare=False, repr=False)
    name = "adaptive"

    def fitted(self, policy: Policy, model: Model, trials: int, key: Array) -> "Adaptive":
        if isinstance(policy, Online):
            raise SettingError(
                f"The adaptive estimator learns from more rollouts than {type(policy).__name__} "
                "can simulate quickly. Use estimator='auto'."
            )
        readers = {}
        for free in {None, model.nuisances}:
            moving = moving_of(model, free)
            amortiser = Amortiser(
                policy,
                model,
                model.survey.scales,
                trials,
                _COMPONENTS * (1 + 2 * int(moving.sum()) + len(coupled(moving.sum())[0])),
                _log_density,
                lambda latents, moving=moving: latents[moving].T,  # type: ignore[misc]
                tuple(np.flatnonzero(~moving).tolist()),
            )
            readers[free] = amortiser, amortiser.fit(key, _ROUNDS)
        return replace(self, readers=readers)

    def _proposals(self, model: Model, key: Array, rollouts: Rollouts, free: Free) -> Proposal:
        return _read(int(moving_of(model, free).sum()), *self.readers[free], rollouts)


def _proposal(size: int, outputs: Array) -> Proposal:
    parts = jnp.split(outputs.reshape(_COMPONENTS, -1), np.cumsum([1, size, size]), 1)
    logits, centres, log_scales, couplings = parts
    return Proposal(log_softmax(logits, 0), centres, log_scales_of(log_scales), couplings)


def _log_density(outputs: Array, truth: Array) -> Array:
    return _proposal(len(truth), outputs).log_density(truth[:, None])[0]


@partial(compiled, static_argnums=(0, 1))
def _read(size: int, amortiser: Amortiser, weights: Weights, rollouts: Rollouts) -> Proposal:
    outputs = amortiser.read(weights, amortiser.examples(random.key(0), rollouts))[:, 0]
    return jax.vmap(partial(_proposal, size))(outputs)
