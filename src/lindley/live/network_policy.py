"""A trained policy: a network, its weights and its scales."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lindley.estimate import Estimate
from lindley.live.arrays import Array, namespace
from lindley.live.estimator import Estimator
from lindley.live.networks.base import Layout, Network, Weights
from lindley.live.outcomes import OutcomeSpace
from lindley.live.policy import Policy, State
from lindley.live.scales import Scales, feature_count
from lindley.live.space import DesignSpace
from lindley.score import Score


class Memory(NamedTuple):
    network: Any
    tally: Any  # the estimator's


@dataclass(frozen=True, eq=False)
class NetworkPolicy(Policy):
    """A policy that `lindley.train` made.

    `record` says how: the training settings, versions, the model's fingerprint, the score and the
    calibration of its estimates.
    """

    space: DesignSpace = field(repr=False)
    outcome_space: OutcomeSpace = field(repr=False)
    trials: int
    network: Network
    scales: Scales = field(repr=False)
    weights: Weights = field(repr=False)
    record: dict[str, Any] = field(default_factory=dict, repr=False)
    estimator: Estimator | None = field(default=None, repr=False)

    @property
    def score(self) -> Score | None:
        """The score that was measured when training ended."""
        summary = self.record.get("score")
        return Score(**{**summary, "notes": tuple(summary["notes"])}) if summary else None

    @property
    def layout(self) -> Layout:
        return layout_of(self)

    def first_memory(self, trials: int) -> Memory:
        tally = np.zeros(self.estimator.reader.tally, "float32") if self.estimator else ()
        return Memory(self.network.start(self.weights), tally)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        logits = self.logits(state)
        picks = namespace(state.trial).asarray([scores.argmax() for scores in logits], "int32")
        point = self.network.place(self.weights, state.memory.network, picks)
        return self.space.design(self.scales.coordinates(point), picks), logits

    def logits(self, state: State) -> list[Array]:
        fields = range(len(self.space.unordered))
        return [self.network.rank(self.weights, state.memory.network, field) for field in fields]

    def remember(self, state: State, design: Array, outcome: Array) -> Memory:
        xp, (memory, tally) = namespace(state.trial, design), state.memory
        clock = xp.asarray([xp.minimum(2 * state.trial / self.trials - 1, 1)], np.float32)
        trial = read_trial(self, self.scales, design, outcome)
        if self.estimator:
            tally = tally + self.estimator.reader.encode(self.estimator.weights, *trial)
        return Memory(self.network.observe(self.weights, memory, *trial, clock), tally)

    def summary(self, state: State) -> Array:
        return self.network.summary(state.memory.network)

    @property
    def estimated(self) -> Mapping[str, tuple[int, ...]]:
        parameters = self.estimator.parameters if self.estimator else {}
        return {name: parameter.shape for name, parameter in parameters.items()}

    def estimate(self, state: State) -> Estimate:
        if (own := self.estimator) is None:
            return super().estimate(state)
        inputs = self.summary(state), state.memory.tally, state.trial, self.trials
        return own.estimate(own.reader.read(own.weights, *inputs))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy to a file. If that fails, any earlier file stays whole."""
        from lindley.live.policy_file import save

        save(self, path)


def layout_of(policy: Policy) -> Layout:
    options = tuple(len(field.options) for field in policy.space.unordered)
    features = feature_count(policy.outcome_space)
    return Layout(policy.space.dimensions, options, features, policy.trials)


def read_trial(
    policy: Policy, scales: Scales, design: Array, outcome: Array
) -> tuple[Array, Array, Array]:
    """One trial as networks take it: its point, its picks and its outcome's features."""
    point = scales.read(policy.space, design)
    return point, policy.space.picks(design), scales.features(policy.outcome_space, outcome)
