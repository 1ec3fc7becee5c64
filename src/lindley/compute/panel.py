"""A panel of simulated participants, on which policies are scored."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from jax import Array, random

from lindley.compute.bounds.base import Estimator, own_likelihood
from lindley.compute.devices import compiled, on_all_hosts
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts, simulate
from lindley.errors import ModelError
from lindley.live.network_policy import NetworkPolicy
from lindley.live.policy import Policy

GROUP = 64
"""Rollouts are simulated and scored in groups of one size. Only a group shares any samples."""


class Panel:
    """The same key gives the same participants and the same outcome noise, whatever the policy."""

    def __init__(self, model: Model, trials: int, rollouts: int, key: Array) -> None:
        self.model, self.trials, self.groups = model, trials, -(-rollouts // GROUP)
        latent_key, self._play_key, self._score_key = random.split(key, 3)
        self._latents = model.latent.sample(latent_key, self.groups * GROUP)

    def play(self, policy: Policy) -> Iterable[Rollouts]:
        """Each group's rollouts. Raises ModelError if the model breaks down on one."""
        if isinstance(policy, NetworkPolicy):
            run = partial(_play_network, _Shape(policy), policy.weights, self.model, self.trials)
        else:
            run = partial(_play, policy, self.model, self.trials)

        def group(number: int) -> Any:
            latents = self._latents[:, number * GROUP : (number + 1) * GROUP]
            return run(random.fold_in(self._play_key, number), latents)

        for rollouts, log_likelihoods in on_all_hosts(group, range(self.groups)):
            require_finite(self.model, rollouts, log_likelihoods)
            yield rollouts

    def bracket(self, estimator: Estimator, groups: Sequence[Rollouts]) -> Iterable[np.ndarray]:
        """Each group's terms, of shape (2, GROUP)."""

        def group(number: int, rollouts: Rollouts) -> np.ndarray:
            return estimator.bracket(self.model, random.fold_in(self._score_key, number), rollouts)

        return on_all_hosts(group, range(len(groups)), groups)

    def gains(self, estimator: Estimator, groups: Sequence[Rollouts]) -> np.ndarray:
        """All groups' terms, of shape (2, rollouts)."""
        return np.concatenate(list(self.bracket(estimator, groups)), 1)


def require_finite(model: Model, rollouts: Rollouts, log_likelihoods: Array) -> None:
    """Raise if a trial's own log likelihood (trials, rollouts) is not finite."""
    broken = np.argwhere(~np.isfinite(np.asarray(log_likelihoods)))
    if len(broken):
        trial, rollout = broken[0]
        theta = model.latent.thetas(rollouts.latents[:, rollout])
        raise ModelError(
            f"The outcome or its likelihood is NaN or infinite in trial {trial + 1}, at "
            f"{model.describe(theta, rollouts.designs[trial, :, rollout])}. "
            "Mend outcome(), or narrow the prior or the design's range."
        )


def gap(gains: np.ndarray) -> float:
    """The width of the bracket that some terms (2, rollouts) give."""
    return float(np.mean(gains[1] - gains[0]))


def standard_error(terms: np.ndarray) -> float:
    """Of the mean. Groups share samples, so the spread between them counts if it is the larger."""
    error = terms.std(ddof=1) / len(terms) ** 0.5
    if (groups := len(terms) // GROUP) > 1:
        means = terms[: groups * GROUP].reshape(groups, GROUP).mean(1)
        error = max(error, means.std(ddof=1) / groups**0.5)
    return float(error)


class _Shape:
    """All of a trained policy but its weights, so that new weights need no new compilation."""

    def __init__(self, policy: NetworkPolicy) -> None:
        self.policy = replace(policy, estimator=None)
        self.identity = policy.network, policy.trials, id(policy.space), id(policy.scales)

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Shape) and self.identity == other.identity


@partial(compiled, static_argnums=(0, 1, 2))
def _play(policy: Policy, model: Model, trials: int, key: Array, latents: Array) -> Any:
    rollouts = simulate(policy, model, trials, key, latents)
    return rollouts, own_likelihood(model, rollouts)


@partial(compiled, static_argnums=(0, 2, 3))
def _play_network(shape: _Shape, weights: Any, model: Model, trials: int, *rest: Array) -> Any:
    return _play.__wrapped__(replace(shape.policy, weights=weights), model, trials, *rest)  # type: ignore[attr-defined]
