"""Gradient steps: from fresh weights to better ones."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, random

from lindley.compute.bounds.base import own_likelihood
from lindley.compute.devices import Shards, compiled
from lindley.compute.model import Model
from lindley.compute.panel import require_finite
from lindley.compute.training.methods import Method
from lindley.compute.weights import fresh_weights
from lindley.errors import ModelError, SettingError, TrainingError
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks.base import Weights

# Designs start blurred, so that a policy learns the whole task before it zooms in on a part.
_BLUR = 0.3
_POOL = 2**16
_MOST_SKIPPED = 10


class Position(NamedTuple):
    """All that a further step depends on, apart from its key."""

    weights: Weights
    optimiser: Any
    blur: float = 0.0


class Learner:
    """The compiled training step of one method on one model."""

    def __init__(self, model: Model, trials: int, method: Method) -> None:
        self.model, self.method = model, method
        self.objective = method.objective(model, trials)
        network, outcomes = method.network(model), model.traits.outcome_space
        self.blank = NetworkPolicy(model.space, outcomes, trials, network, method.scales(model), {})
        try:
            self.plans = method.plans(network, self.blank.layout)
        except ValueError as error:
            raise SettingError(f"The network does not suit this model: {error}.") from error
        roles = {name: plan.role for name, plan in self.plans.items()}
        by_role = optax.partition(
            {role: method.optimiser(model, role) for role in roles.values()}, roles
        )
        self._optimiser = optax.chain(optax.clip_by_global_norm(1.0), by_role)
        self._shards, self._update = Shards(self._shard_gradient), compiled(self._apply)
        self._rollouts = method.rollouts(trials, self._shards.count, self._rollout_bytes)
        self.batch = self._rollouts * self._shards.count
        self._begin = jax.jit(self._optimiser.init)

    @property
    def work(self) -> float:
        """The rough cost of a step, in the units of `Model.cost`."""
        weights = sum(np.prod(plan.shape) for plan in self.plans.values())
        trial = 4 * weights + self.objective.terms * self.model.cost
        return float(self.method.batch_for(self.blank.trials) * self.blank.trials * trial)

    @property
    def _rollout_bytes(self) -> float:
        """A generous guess at the memory that one rollout takes in a step."""
        return 16 * self.blank.trials * (1024 + self.objective.terms * self.model.latent.width)

    def policy(self, weights: Weights) -> NetworkPolicy:
        return replace(self.blank, weights=weights, record={})

    def fresh(self, generator: np.random.Generator) -> Position:
        weights = jax.device_put(fresh_weights(self.plans, self.model.space, generator))
        return Position(weights, self._begin(weights), _BLUR)

    def steps(
        self, position: Position, key: Array, rates: Iterable[float], fade: float
    ) -> Iterator[Position]:
        """Take a step at each share of the peak learning rate. Each scales the blur by `fade`."""
        pool_key, step_key = random.split(key)
        pool, skipped = jax.device_put(self.model.latent.sample(pool_key, _POOL)), 0
        for step, rate in enumerate(rates):
            shards = self._shards(step, position.weights, step_key, pool, position.blur)
            moved, finite = self._update(position[:2], [own[0] for own in shards], float(rate))
            if finite:
                position = Position(moved[0], moved[1], position.blur * fade)
            elif (skipped := skipped + 1) == _MOST_SKIPPED:
                raise TrainingError(
                    f"The gradient was NaN or infinite in {skipped} of the last {step + 1} steps, "
                    "though the likelihood was finite. Look in outcome() for a square root, log or "
                    "division at zero, even in the unused branch of a jnp.where."
                )
            for _, rollouts, log_likelihoods in shards:
                try:
                    require_finite(self.model, rollouts, log_likelihoods)
                except ModelError as error:
                    raise TrainingError(f"Training stopped. {error}") from None
            yield position

    def _shard_gradient(
        self, weights: Weights, key: Array, pool: Array, blur: Array, shard: Array
    ) -> Any:
        def surrogate(weights: Weights) -> Any:
            policy, own_key = self.policy(weights), random.fold_in(key, shard)
            return self.objective.surrogate(policy, own_key, pool, self._rollouts, blur)

        gradient, rollouts = jax.grad(surrogate, has_aux=True)(weights)
        return gradient, rollouts, own_likelihood(self.model, rollouts)

    def _apply(self, state: tuple[Weights, Any], shards: list[Weights], rate: Array) -> Any:
        weights, optimiser = state
        downhill = jax.tree.map(lambda *parts: -sum(parts) / self.batch, *shards)
        updates, optimiser = self._optimiser.update(downhill, optimiser, weights)
        weights = optax.apply_updates(weights, optax.tree.scale(self.method.rate * rate, updates))
        return (weights, optimiser), jnp.isfinite(optax.tree.norm(downhill))
