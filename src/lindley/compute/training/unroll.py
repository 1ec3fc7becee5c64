"""Rollouts of a network that can be differentiated in its weights."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random

from lindley.compute.devices import device_bytes
from lindley.compute.disturbed import Disturbed
from lindley.compute.model import Model
from lindley.compute.noise import quick
from lindley.compute.simulate import batch_last, run_trials
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks.base import CLOSED, Offers
from lindley.live.policy import State

OPTIONS = 8
# Rollouts, past which a trial is worked out again and not stored: for a CPU's caches, and for an
# accelerator's memory.
_CACHED, _STORED = 512, 4096


class Options(NamedTuple):
    """Options of one unordered field that the network nearly picked, with the one that it did."""

    logits: Array  # (count,)
    designs: Array  # (count, size)


class Trace(NamedTuple):
    """Arrays with trials first and rollouts last."""

    designs: Array
    outcomes: Array
    points: Array
    scales: Array  # the length scale at which each point was placed
    picks: Array
    offers: Offers
    options: list[Options]


@dataclass(frozen=True)
class Flow:
    """Where gradients go.

    Args:
        cap: The greatest gradient that one point may receive, or None.
        through_history: The share of later designs' gradients that reaches an earlier trial.
        through_outcomes: They also pass through the outcomes.
        rough: The coordinates in which the model has no useful slope.
        tether: The pull on a point, for each unit that it lies beyond its range.
        slack: The power of a point's zoom, one over its length scale, by which its cap grows.
        whim: The scale of the Gumbel noise on the heads' logits.
    """

    cap: float | None = None
    through_history: float = 1.0
    through_outcomes: bool = True
    rough: tuple[int, ...] = ()
    tether: float = 0.0
    slack: float = 0.0
    whim: float = 1.0


def unroll(
    policy: NetworkPolicy,
    model: Model,
    flow: Flow,
    key: Array,
    thetas: Array,
    blur: Array | float = 0.0,
    disturbed: float = 0.0,
) -> Trace:
    """One rollout for each theta (width, rollouts). Picks and heads are drawn by their logits.

    Args:
        blur: The standard deviation of noise on the points.
        disturbed: The share of designs that are replaced by random ones.
    """
    smooth = ~np.isin(np.arange(policy.space.size), flow.rough)
    guard = jax.vmap(partial(_guard, policy, flow))
    lab = Disturbed(policy, disturbed)

    def rollout(keys: Array, jitters: Array, theta: Array) -> Trace:
        def trial(state: State, inputs: Any) -> tuple[State, Trace]:
            (outcome_key, slip_key, head_key, *pick_keys), jitter = inputs
            logits, picks, options = _explore(policy, state, pick_keys)
            offers = policy.network.offer(policy.weights, state.memory.network, picks)
            offers = offers._replace(points=guard(offers.points + jitter[None, :], offers.scales))
            point, scale = _take_up(head_key, offers, flow.whim)
            design = _shown(policy, state, point, picks, logits)
            if disturbed:
                noise = random.uniform(quick(slip_key), (lab.noise_size,))
                slipped, (chance, _) = lab.slip(state, noise)
                design = jnp.where(slipped, chance, design)
            for_model = jnp.where(smooth, design, lax.stop_gradient(design))
            source = for_model if flow.through_outcomes else lax.stop_gradient(design)
            outcome = model.likelihood.draw(outcome_key, theta, source)
            if model.traits.carried and model.traits.outcome_space.discrete:
                outcome = model.likelihood.carried(theta, source, outcome)
            seen = (_damped(x, flow.through_history) for x in (design, outcome))
            trace = Trace(for_model, outcome, point, scale, picks, offers, options)
            return policy.observe(state, *seen), trace

        stored = thetas.shape[1] <= (_STORED if device_bytes() else _CACHED)
        step = trial if stored else jax.checkpoint(trial, prevent_cse=False)
        return run_trials(policy, policy.trials, step, (keys, jitters))

    (key, jitter_key), batch = random.split(key), (thetas.shape[1], policy.trials)
    keys = random.split(key, (*batch, 3 + len(policy.space.unordered)))
    jitters = (blur * random.normal(jitter_key, (*batch, policy.space.dimensions))).astype(
        "float32"
    )
    return batch_last(jax.vmap(rollout, (0, 0, -1))(keys, jitters, thetas))


def next_design(policy: NetworkPolicy, flow: Flow, state: State) -> Array:
    """What a session would show, with no exploring, where every field is ordered."""
    picks = jnp.zeros(0, "int32")
    point = policy.network.place(policy.weights, state.memory.network, picks)
    return _shown(policy, state, _guard(policy, flow, point), picks, [])


def _damped(x: Array, share: float) -> Array:
    """The same value, with a share of its gradient."""
    fixed = lax.stop_gradient(x)
    return x if share == 1 else fixed + share * (x - fixed) if share else fixed


def _take_up(key: Array, offers: Offers, whim: float) -> tuple[Array, Array]:
    """The point and length scale of one head."""
    points, scales, logits = offers
    if len(points) == 1:
        return points[0], scales[0]
    noisy = logits + whim * random.gumbel(quick(key), logits.shape)
    taken = jax.nn.one_hot(jnp.argmax(noisy), len(points))
    return (taken[:, None] * points).sum(0).astype(points.dtype), (taken * scales).sum()


def _explore(
    policy: NetworkPolicy, state: State, keys: list[Array]
) -> tuple[Any, Array, list[Options]]:
    """The logits with Gumbel noise added, the picks that they give, and those picks' rivals."""
    space, logits, leaders = policy.space, policy.logits(state), []
    drawn = []
    if space.max_repeats and space.counted == [space.dimensions]:
        shown = state.shown[:, -1]
        uses = jnp.zeros(len(logits[0])).at[jnp.nan_to_num(shown).astype(int)].add(shown == shown)
        logits[0] = jnp.where(uses >= space.max_repeats, CLOSED, logits[0])
    for field, scores in enumerate(logits):
        noisy = lax.stop_gradient(scores) + random.gumbel(quick(keys[field]), scores.shape)
        drawn.append(noisy)
        leaders.append(lax.top_k(noisy.astype("float32"), min(OPTIONS, len(scores)))[1])
    picks = jnp.asarray([own[0] for own in leaders], "int32")
    weights, memory = lax.stop_gradient((policy.weights, state.memory.network))

    def with_pick(field: int, pick: Array) -> Array:
        changed = picks.at[field].set(pick)
        point = policy.network.place(weights, memory, changed)
        return space.design(policy.scales.coordinates(point), changed)

    options = [
        Options(logits[field][own], jax.vmap(partial(with_pick, field))(own))
        for field, own in enumerate(leaders)
    ]
    return drawn, picks, options


def _shown(policy: NetworkPolicy, state: State, point: Array, picks: Array, logits: Any) -> Array:
    """The design that a session would show, with the slope of the one before rounding."""
    space, coordinates = policy.space, policy.scales.coordinates(point)
    fixed, logits = lax.stop_gradient((coordinates, logits))
    shown = lax.stop_gradient(policy.under_cap(state, space.design(fixed, picks), logits))
    values = space.values(jnp.clip(fixed, *space.span) + (coordinates - fixed))
    return shown + jnp.pad(values - lax.stop_gradient(values), (0, len(picks)))


def _guard(policy: NetworkPolicy, flow: Flow, point: Array, scale: Array | float = 1.0) -> Array:
    low, high = (policy.scales.point(end) for end in policy.space.span)
    return _guarded(point, low, high, lax.stop_gradient(scale) ** -flow.slack, flow)


@partial(jax.custom_vjp, nondiff_argnums=(4,))
def _guarded(point: Array, low: Array, high: Array, leeway: Array | float, flow: Flow) -> Array:
    """The identity. Its gradient leads no further out of a range, and is no longer than the cap."""
    return point


def _guarded_forward(
    point: Array, low: Array, high: Array, leeway: Array | float, flow: Flow
) -> Any:
    return point, (point <= low, point >= high, jnp.clip(point, low, high) - point, leeway)


def _guarded_backward(flow: Flow, beyond: Any, gradient: Array) -> tuple[Any, ...]:
    below, above, back, leeway = beyond
    if flow.tether:
        gradient += (flow.tether * back).astype(gradient.dtype)
    gradient = jnp.where(jnp.where(gradient > 0, above, below), 0, gradient)
    if flow.cap is not None:  # a gradient that overflowed is dropped
        cap, length = flow.cap * leeway, jnp.sqrt((gradient * gradient).sum())
        gradient = jnp.where(jnp.isfinite(length), gradient * (cap / jnp.maximum(length, cap)), 0)
    return gradient, None, None, None


_guarded.defvjp(_guarded_forward, _guarded_backward)
