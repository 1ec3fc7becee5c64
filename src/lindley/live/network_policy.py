"""A trained policy: a network, its weights and its scales."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lindley.live.arrays import Array, namespace
from lindley.live.networks.base import Layout, Network, Weights
from lindley.live.outcomes import OutcomeSpace
from lindley.live.policy import Policy, State
from lindley.live.scales import Scales, feature_count
from lindley.live.space import DesignSpace
from lindley.score import Score


@dataclass(frozen=True, eq=False)
class NetworkPolicy(Policy):
    """A policy that `lindley.train` made.

    `record` says how: the training settings, versions, the model's fingerprint and the score.
    """

    space: DesignSpace = field(repr=False)
    outcome_space: OutcomeSpace = field(repr=False)
    trials: int
    network: Network
    scales: Scales = field(repr=False)
    weights: Weights = field(repr=False)
    record: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def score(self) -> Score | None:
        """The score that was measured when training ended."""
        summary = self.record.get("score")
        return Score(**{**summary, "notes": tuple(summary["notes"])}) if summary else None

    @property
    def layout(self) -> Layout:
        options = tuple(len(field.options) for field in self.space.unordered)
        features = feature_count(self.outcome_space)
        return Layout(self.space.dimensions, options, features, self.trials)

    def first_memory(self, trials: int) -> Any:
        return self.network.start(self.weights)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        logits = self.logits(state)
        picks = self.best_picks(state, logits)
        point, _ = self.network.place(self.weights, state.memory, picks)
        return self.space.design(self.scales.coordinates(point), picks), logits

    def logits(self, state: State) -> list[Array]:
        fields = range(len(self.space.unordered))
        return [self.network.rank(self.weights, state.memory, field) for field in fields]

    def best_picks(self, state: State, logits: Sequence[Array]) -> Array:
        return namespace(state.trial).asarray([scores.argmax() for scores in logits], "int32")

    def remember(self, state: State, design: Array, outcome: Array) -> Any:
        xp = namespace(state.trial, design)
        clock = xp.asarray([xp.minimum(2 * state.trial / self.trials - 1, 1)], np.float32)
        point = self.scales.point(self.space.coordinates(design))
        features = self.scales.features(self.outcome_space, outcome)
        picks = self.space.picks(design)
        return self.network.observe(self.weights, state.memory, point, picks, features, clock)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy to a file. If that fails, any earlier file stays whole."""
        from lindley.live.policy_file import save

        save(self, path)
