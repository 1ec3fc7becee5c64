"""Rollouts: a policy run on simulated participants."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax, random

from lindley.compute.model import Model
from lindley.compute.noise import quick
from lindley.live.policy import Policy, State


class Rollouts(NamedTuple):
    latents: Array  # (size, rollouts): the truth
    designs: Array  # (trials, size, rollouts)
    outcomes: Array  # (trials, size, rollouts)


def simulate(policy: Policy, model: Model, trials: int, key: Array, latents: Array) -> Rollouts:
    """One rollout for each latent. The same key gives every policy the same outcome noise."""

    def rollout(inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        key, theta = inputs

        def trial(state: State, keys: Array) -> tuple[State, Any]:
            noise_key, outcome_key = keys
            design = policy.propose(state, random.uniform(quick(noise_key), (policy.noise_size,)))
            design = jnp.asarray(design, float)
            outcome = model.likelihood.draw(outcome_key, theta, design)
            return policy.observe(state, design, outcome), (design, outcome)

        return run_trials(policy, trials, trial, random.split(key, (trials, 2)))

    inputs = random.split(key, latents.shape[1]), model.latent.thetas(latents).T
    history = jax.vmap(rollout)(inputs) if policy.light else lax.map(rollout, inputs)
    return Rollouts(latents, *batch_last(history))


def run_trials(policy: Policy, trials: int, trial: Callable[..., Any], inputs: Any) -> Any:
    """Scan `trial(state, input)` from the policy's start, and stack what it puts out."""
    return lax.scan(trial, jax.tree.map(jnp.asarray, policy.start(trials)), inputs, trials)[1]


def each_rollout(function: Callable[..., Any], key: Array, rollouts: Rollouts) -> Any:
    """Stack `function(key, truth, designs, outcomes)`, for one rollout after another."""
    keys = random.split(key, rollouts.latents.shape[1])
    return lax.map(lambda own: function(*own), (keys, *(jnp.moveaxis(x, -1, 0) for x in rollouts)))


def batch_last(arrays: Any) -> Any:
    return jax.tree.map(lambda array: jnp.moveaxis(array, 0, -1), arrays)
