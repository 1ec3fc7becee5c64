"""The objective of Foster et al. (2021): the sPCE bound, with each of its gradients."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley import limits
from lindley.compute.bounds.base import own_likelihood
from lindley.compute.gain import expected_gain, systematic
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts
from lindley.compute.training.objective import Objective, some
from lindley.compute.training.unroll import Flow, next_design, unroll
from lindley.errors import SettingError
from lindley.live.network_policy import NetworkPolicy

_SLOPED = 32  # samples, of many, through which a gradient goes


class _Contrastive(Objective):
    def __init__(self, model: Model, samples: int, cap: float | None, pathwise: bool) -> None:
        self.model, self.samples, self.flow = model, samples, Flow(cap, through_outcomes=pathwise)

    @property
    def terms(self) -> float:
        return 5 * self.samples


class Sampled(_Contrastive):
    """Simulates histories. With `score`, no gradient passes through their outcomes."""

    def __init__(self, model: Model, samples: int, score: bool, cap: float | None = None) -> None:
        if not (score or model.traits.pathwise):
            raise SettingError(
                "The pathwise gradient needs continuous outcomes. Use gradient='score'."
            )
        super().__init__(model, samples, cap, pathwise=not score)

    def surrogate(
        self, policy: NetworkPolicy, key: Array, pool: Array, count: int, blur: Array
    ) -> tuple[Array, Rollouts]:
        model, keys = self.model, random.split(key, 4)
        truth, others = some(keys[0], pool, count), some(keys[1], pool, self.samples)
        trace = unroll(policy, model, self.flow, keys[2], model.latent.thetas(truth))
        rollouts = Rollouts(truth, trace.designs, trace.outcomes)
        own = own_likelihood(model, rollouts).sum(0)
        evidence = jnp.logaddexp(own, _log_sum(model, keys[3], others, rollouts))
        gains = own - evidence + math.log(self.samples + 1)
        if self.flow.through_outcomes:
            return gains.sum(), rollouts
        # The other rollouts' mean gain is a baseline. The truth's own score has mean zero.
        advantage = lax.stop_gradient(gains - gains.mean()) * count / (count - 1)
        return (advantage * own - evidence).sum(), rollouts


class Stepwise(_Contrastive):
    """The score gradient, with much less noise, for outcomes that can be listed.

    The bound is the sum of the trials' expected gains about which sample is the truth. Each gain
    is summed over its outcomes exactly, and an outcome's score is weighed by the later gains alone.
    """

    def __init__(self, model: Model, samples: int, cap: float | None = None) -> None:
        if not model.traits.summable:
            raise SettingError("There are too many outcomes to sum over. Use gradient='score'.")
        super().__init__(model, samples, cap, pathwise=False)

    def surrogate(
        self, policy: NetworkPolicy, key: Array, pool: Array, count: int, blur: Array
    ) -> tuple[Array, Rollouts]:
        model, keys = self.model, random.split(key, 3)
        samples = some(keys[0], pool, self.samples + 1)
        thetas, truth = model.latent.thetas(samples), some(keys[1], samples, count)
        trace = unroll(policy, model, self.flow, keys[2], model.latent.thetas(truth))
        gain = partial(expected_gain, model.likelihood, model.traits.outcomes_or(0), key, thetas)

        def trial(before: Array, inputs: tuple[Array, Array]) -> tuple[Array, Any]:
            after = before + model.likelihood(thetas[:, None], *(x[..., None] for x in inputs))
            log_chance = logsumexp(after, 1)
            gains = jax.vmap(gain, (0, 1))(before, inputs[0])
            return after - log_chance[:, None], (gains, log_chance)

        even = jnp.full((count, self.samples + 1), -math.log(self.samples + 1))
        gains, log_chances = lax.scan(trial, even, (trace.designs, trace.outcomes))[1]
        later = lax.stop_gradient(lax.cumsum(gains, 0, reverse=True) - gains)
        advantage = (later - later.mean(1, keepdims=True)) * count / (count - 1)
        rollouts = Rollouts(truth, trace.designs, trace.outcomes)
        return (gains + advantage * log_chances).sum(), rollouts


class Enumerated(_Contrastive):
    """Sums over every possible history, with each sample in turn as the truth."""

    def __init__(self, model: Model, samples: int, trials: int, cap: float | None = None) -> None:
        super().__init__(model, samples, cap, pathwise=False)
        listed = model.traits.listed
        if listed is None or trials * math.log(listed.shape[1]) > math.log(limits.HISTORIES):
            count = "too many" if listed is None else f"{listed.shape[1]}^{trials}"
            raise SettingError(
                f"There are {count} histories to enumerate, and the limit is "
                f"{limits.HISTORIES:,}. Use gradient='score', or the default method."
            )
        self.outcomes = listed

    def surrogate(
        self, policy: NetworkPolicy, key: Array, pool: Array, count: int, blur: Array
    ) -> tuple[Array, Rollouts]:
        """Histories share their beginnings, so they grow as a tree, a trial at a time."""
        model, samples = self.model, some(key, pool, self.samples + 1)
        thetas, branches = model.latent.thetas(samples)[:, None], self.outcomes.shape[1]
        states = jax.tree.map(lambda x: jnp.asarray(x)[None], policy.start(policy.trials))
        each = jnp.zeros((1, self.samples + 1))
        history: list[tuple[Array, Array]] = []
        for _ in range(policy.trials):
            designs = jax.vmap(partial(next_design, policy, self.flow))(states)
            outcomes = jnp.tile(jnp.asarray(self.outcomes, float), len(designs))
            states, designs, each, history = jax.tree.map(
                lambda x: x.repeat(branches, 0), (states, designs, each, history)
            )
            states = jax.vmap(policy.observe, (0, 0, 1))(states, designs, outcomes)
            each += model.likelihood(thetas, designs.T[..., None], outcomes[..., None])
            history.append((designs, outcomes.T))
        gains = each - logsumexp(each, 1, keepdims=True) + math.log(self.samples + 1)
        shown = (jnp.stack(part).swapaxes(1, 2) for part in zip(*history, strict=True))
        rollouts = Rollouts(samples[:, :1].repeat(len(each), 1), *shown)
        return count * (jnp.exp(each) * gains).mean(1).sum(), rollouts


def _log_sum(model: Model, key: Array, latents: Array, rollouts: Rollouts) -> Array:
    """The log of each history's likelihood, summed over the latents.

    Its slope is a weighted mean of the terms' slopes. So a few terms, drawn by their weights, give
    it without bias, and the rest need no backward pass.
    """
    if latents.shape[1] <= 4 * _SLOPED:
        return logsumexp(_against(model, latents, rollouts), 1)
    each = _against(model, latents, lax.stop_gradient(rollouts))
    picks = jax.vmap(partial(systematic, count=_SLOPED))(random.split(key, len(each)), each)
    thetas = model.latent.thetas(latents[:, picks])
    drawn = model.likelihood.total(thetas, *(x[..., None] for x in rollouts[1:])).mean(1)
    return logsumexp(each, 1) + (drawn - lax.stop_gradient(drawn))


def _against(model: Model, latents: Array, rollouts: Rollouts) -> Array:
    """Each history's log likelihood under each latent: shape (rollouts, samples)."""
    thetas = model.latent.thetas(latents)[:, None]
    return model.likelihood.total(thetas, rollouts.designs[..., None], rollouts.outcomes[..., None])
