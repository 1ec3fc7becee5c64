"""A policy whose designs do not always reach the participant, as in a real lab."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from lindley.live.policy import Policy, State
from lindley.live.random_policy import RandomPolicy

DISTURBED = 0.01
"""The share of random designs that networks meet in training, so that they learn to cope."""


class Disturbed(Policy):
    """Shows a random design in place of some share of another policy's. For simulations only."""

    def __init__(self, policy: Policy, share: Any) -> None:
        self.policy, self.share = policy, share
        self.space, self.outcome_space = policy.space, policy.outcome_space
        self.trials, self.light = policy.trials, policy.light
        self._chance = RandomPolicy(self.space, self.outcome_space, self.trials)

    @property
    def noise_size(self) -> int:
        return 1 + self._chance.noise_size + self.policy.noise_size

    def first_memory(self, trials: int) -> Any:
        return self.policy.first_memory(trials)

    def remember(self, state: State, design: Array, outcome: Array) -> Any:
        return self.policy.remember(state, design, outcome)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        ours, theirs = jnp.split(noise, [1 + self._chance.noise_size])
        (slipped, chance), own = self.slip(state, ours), self.policy.suggest(state, theirs)
        return jax.tree.map(partial(jnp.where, slipped), chance, own)

    def slip(self, state: State, noise: Array) -> tuple[Array, Any]:
        """Whether this trial's design is replaced, and the random suggestion that replaces it."""
        return noise[0] < self.share, self._chance.suggest(state, noise[1:])
