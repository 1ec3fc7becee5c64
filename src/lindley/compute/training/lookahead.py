"""The default objective: the information's own gradient, under posteriors made of neighbours.

It has no ceiling. Each design gets the least noisy slope that the model allows:

- a measurement or count: the slope of the information of this trial and, discounted, of later ones;
- the same, clipped: the slope of this trial's information alone, since the loss at an atom is known
  for no later one;
- any other outcome: the slope of this trial's expected gain, summed over its outcomes;
- a field with no slope, or a choice of heads: differences in expected gain between rival designs.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import softmax

from lindley.compute.batching import scan
from lindley.compute.bounds.base import Free
from lindley.compute.disturbed import DISTURBED
from lindley.compute.gain import expected_gain, normalised
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts
from lindley.compute.training.neighbours import (
    CONDENSED,
    PROPOSALS,
    Neighbours,
    condensed,
    neighbours,
)
from lindley.compute.training.objective import Objective, some
from lindley.compute.training.rivals import (
    NUDGES,
    SCOUTS,
    Contest,
    among_heads,
    among_nudges,
    among_options,
    with_scouts,
)
from lindley.compute.training.slopes import covariance, crossings, own_less_mean
from lindley.compute.training.unroll import OPTIONS, Flow, Trace, unroll
from lindley.live.fields import Integer
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks import Anchored, Bookmarked
from lindley.live.networks.base import Network

_DISCOUNT = 0.8
_CAP = 1.0
_SLACK = 0.5  # slopes steepen as a policy zooms in, and one cap for all would starve fine scales
_WHIM = 0.1  # a stray choice of head undoes a zoom
_DAMPING = 0.85  # of the gradient through the history, which grows noisier with every trial
_TETHER = 0.5  # a design that teaches nothing at a bound has no slope to bring it back
_NEIGHBOURS = 128
_ROOMY = 6  # latent numbers, past which a posterior needs twice as many
_DRAWS = 8  # outcomes behind an expected gain, where they cannot be listed
_HEADS = 4
_COARSE = 16  # a grid of this many values is too coarse for slopes


class Advice(NamedTuple):
    """What the posteriors say of a trace. Trials come first and rollouts last."""

    slopes: Array  # in the designs
    pulls: Array  # slopes in the outcomes
    gains: Array  # (trials, rivals, rollouts)


class Lookahead(Objective):
    def __init__(self, model: Model, network: Network) -> None:
        self.model, self.traits = model, model.traits
        self.pathwise = _pathwise(model)
        ahead = self.pathwise and not self.traits.ends
        self.flow = Flow(_CAP, _DAMPING * ahead, ahead, _rough_coordinates(model), _TETHER * ahead)
        if network.adaptive and self.pathwise:
            self.flow = replace(self.flow, slack=_SLACK, whim=_WHIM)
        # A covariance needs only a few of the neighbours, which pays for twice as many.
        self.condensing = network.adaptive and self.pathwise and self.traits.carried
        self.neighbours = _NEIGHBOURS * (2 if self.condensing or model.latent.size > _ROOMY else 1)
        self.discount = _DISCOUNT * ahead
        self.sloped = len(self.flow.rough) < model.space.dimensions
        options = sum(min(OPTIONS, field.count) for field in model.space.unordered)
        nudges = NUDGES * bool(self.flow.rough)
        heads = (network.heads + SCOUTS * (not self.pathwise)) * (network.heads > 1)
        self.rivals = options + nudges + heads + isinstance(network, Bookmarked)
        hints_only = self.pathwise and not options + nudges  # the gains then count for little
        self.outcomes = self.traits.outcomes_or(_DRAWS // 2 if hints_only else _DRAWS)

    @property
    def terms(self) -> float:
        outcomes = self.outcomes if isinstance(self.outcomes, int) else self.outcomes.shape[1]
        gain = 1 + outcomes / 4
        slope = 4 * self.sloped * (1 + len(self.traits.ends) if self.pathwise else gain)
        sloping = CONDENSED if self.condensing else self.neighbours
        terms = 2 * self.neighbours + sloping * slope + CONDENSED * self.rivals * gain
        return terms * (2 if self.model.nuisances else 1)

    def surrogate(
        self, policy: NetworkPolicy, key: Array, pool: Array, count: int, blur: Array
    ) -> tuple[Array, Rollouts]:
        model, keys = self.model, random.split(key, 5)
        truth, draws = some(keys[0], pool, count), some(keys[1], pool, self.neighbours // PROPOSALS)
        thetas, adaptive = model.latent.thetas(truth), policy.network.adaptive
        trace = unroll(policy, model, self.flow, keys[2], thetas, blur, DISTURBED * adaptive)
        fixed = lax.stop_gradient(trace)
        rollouts = Rollouts(truth, fixed.designs, fixed.outcomes)
        contests = self._contests(policy, keys[3], trace)
        none = fixed.designs[:, None][:, :0]
        rivals = lax.stop_gradient(jnp.concatenate([none, *(own.designs for own in contests)], 1))
        advise = partial(self._advise, adaptive, keys[4], rollouts, draws, rivals)
        advice = advise(None)
        if model.nuisances is not None:  # less what is learnt of the nuisances, given the targets
            advice = jax.tree.map(jnp.subtract, advice, advise(model.nuisances))
        slopes, pulls, gains = jax.tree.map(lambda x: jnp.where(jnp.isfinite(x), x, 0), advice)
        value = (slopes * trace.designs).sum() + (pulls * trace.outcomes).sum()
        for contest in contests:
            own, gains = jnp.split(gains, [contest.designs.shape[1]], 1)
            value += contest.credit(own)
        # A rare slope that overflowed was dropped above. If most did, spoil the step openly.
        smooth = np.setdiff1d(np.arange(model.space.dimensions), self.flow.rough)
        lost = ~jnp.isfinite(advice.slopes[:, smooth]).all(1)
        spoiler = jnp.where(lost.mean() > 0.5, jnp.nan, 0)
        return value + spoiler * sum(array.sum() for array in policy.weights.values()), rollouts

    def _advise(
        self,
        adaptive: bool,
        key: Array,
        rollouts: Rollouts,
        draws: Array,
        rivals: Array,
        free: Free,
    ) -> Advice:
        near_key, trial_key = random.split(key)
        near = neighbours(self.model, near_key, rollouts, draws, free)
        before, ahead = _adaptive_weights(near, self.discount) if adaptive else _fixed_weights(near)
        truth, model = self.model.latent.thetas(rollouts.latents), self.model
        gain = partial(expected_gain, model.likelihood, self.outcomes)

        def trial(inputs: Any) -> Advice:
            keys, before, ahead, design, outcome, rivals = inputs
            few = condensed(keys[-1], near.thetas, before)

            def gains(posterior: tuple[Array, Array], designs: Array) -> Array:
                return jax.vmap(gain, (0, 1, 0, 1))(keys[:-1], *posterior, designs)

            slope, pull = jnp.zeros_like(design), jnp.zeros_like(outcome)
            if self.sloped and not self.pathwise:
                slope = jax.grad(lambda design: gains((near.thetas, before), design).sum())(design)
            elif self.sloped and self.traits.carried:
                thetas, weights, now = near.thetas, ahead, (near.thetas, before)
                if self.condensing:
                    thetas, log_weights = condensed(keys[-1], thetas, jnp.log(ahead))
                    weights, now = jnp.exp(log_weights), few
                slope = covariance(model, thetas, weights, design, outcome)
                if self.traits.ends:
                    slope += crossings(model, *now, design)
            elif self.sloped:
                slope, pull = own_less_mean(model, truth, near.thetas, ahead, design, outcome)
            return Advice(
                slope, pull, jax.vmap(partial(gains, few))(rivals) if len(rivals) else rivals[:, 0]
            )

        keys = random.split(trial_key, (len(before), before.shape[1] + 1))
        inputs = keys, before, ahead, *rollouts[1:], rivals
        return scan(lambda _, own: (None, trial(own)), None, inputs)[1]

    def _contests(self, policy: NetworkPolicy, key: Array, trace: Trace) -> list[Contest]:
        contests = [among_options(own, policy.network.adaptive) for own in trace.options]
        keys = random.split(key)
        if self.flow.rough:
            contests.append(among_nudges(policy, keys[0], trace, self.flow.rough))
        if policy.network.heads > 1 and self.pathwise:
            contests.append(among_heads(policy, trace))
        elif policy.network.heads > 1:
            contests.append(with_scouts(policy, keys[1], trace))
        return contests


def network_for(model: Model, size: float = 1.0) -> Anchored:
    """Slopes lead up the nearest peak of the gain, so only a choice of heads can leave one.

    Pathwise slopes zoom in fast, and need wide heads to get out and a bookmark to get back. Those
    that see one trial alone need anchored heads, among which to share the peaks.

    Args:
        size: A factor on the widths of the layers.
    """
    width, hidden = round(size * Anchored.width), round(size * Anchored.hidden)
    if not model.space.dimensions:
        return Anchored(width, hidden=hidden)
    if _pathwise(model):
        return Bookmarked(width, hidden=hidden, heads=_HEADS, wide=_HEADS - 1)
    return Anchored(width, hidden=hidden, heads=_HEADS)


def _pathwise(model: Model) -> bool:
    return (model.traits.pathwise or model.traits.carried) and not model.traits.few


def _adaptive_weights(near: Neighbours, discount: float) -> tuple[Array, Array]:
    """The log weights before each trial, and a discounted blend of the weights from then on."""

    def absorb(before: Array, term: Array) -> tuple[Array, Any]:
        after = normalised(before + term)
        return after, (before, jnp.exp(after))

    def blend(later: Array, now: Array) -> tuple[Array, Array]:
        blended = discount * later + (1 - discount) * now
        return blended, blended

    before, after = scan(absorb, normalised(near.log_weights), near.log_likelihoods)[1]
    return before, lax.scan(blend, after[-1], after, reverse=True)[1]


def _fixed_weights(near: Neighbours) -> tuple[Array, Array]:
    """A fixed design has no order: each trial comes after all the others."""
    terms = near.log_likelihoods
    final = (near.log_weights + terms.sum(0))[None]
    return normalised(final - terms), jnp.broadcast_to(softmax(final), terms.shape)


def _rough_coordinates(model: Model) -> tuple[int, ...]:
    space, slopes = model.space, model.survey.trials.slopes
    useless = (slopes == 0).all(0) | (np.mean(~np.isfinite(slopes), 0) > 0.1)
    if model.traits.outcome_space.discrete:
        useless |= model.survey.trials.stretches.any(0)
    return tuple(
        i
        for i, field in enumerate(space.columns[: space.dimensions])
        if useless[i] or isinstance(field, Integer) or field.count <= _COARSE
    )
