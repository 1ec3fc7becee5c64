"""Rivals: designs that a policy might have shown, whose expected gains teach what slopes cannot.

Arrays have trials first, rivals second and rollouts last.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import log_softmax, softmax

from lindley.compute.noise import quick, uniform
from lindley.compute.training.unroll import Options, Trace
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks.base import CLOSED
from lindley.live.networks.bookmarked import FINE

NUDGES, SCOUTS = 4, 2
_SOFTNESS = 0.3  # the lead, as a share of a trial's gain, that is worth a factor of e in chance
_URGE, _PULL = 3.0, 2.0  # the weights of a choice and of a scout, against that of a slope
_HINT = 0.1  # that of a choice of heads beside pathwise slopes
_DOCKED = 0.3  # the share of its gain that a wide head forfeits
_ENTROPY = 0.03  # the bonus on a fixed design's picks, as a share of a trial's gain
_BUSY = 3.0  # how much less a head in constant use is drawn to a scout


class Contest(NamedTuple):
    designs: Array
    credit: Callable[[Array], Array]
    """From the designs' gains, a number whose gradient in the weights points uphill."""


def among_options(options: Options, adaptive: bool) -> Contest:
    return Contest(options.designs, partial(_choice if adaptive else _commitment, options.logits))


def among_heads(policy: NetworkPolicy, trace: Trace) -> Contest:
    """The offers, whose gains train the logits.

    Only the head that is chosen learns from slopes. So wide heads are docked until a policy has
    zoomed in, or they would take over the search, though they cannot finish it.
    """
    (points, scales, _), network = lax.stop_gradient(trace.offers), policy.network
    wide = (np.arange(points.shape[1]) < network.wide)[None, :, None]
    docked = _DOCKED * (wide & (scales[:, network.heads - 1, None] >= FINE))

    def credit(gains: Array) -> Array:
        return _choice(trace.offers.logits, gains - docked * jnp.abs(gains), _HINT)

    return Contest(_designs(policy, trace, _within(policy, points)), credit)


def with_scouts(policy: NetworkPolicy, key: Array, trace: Trace) -> Contest:
    """The heads' points, and random *scouts*. One that beats them all draws the nearest idle head.

    A gain can have several peaks, and slopes alone lead every head up the first one.
    """
    points, scales, logits = lax.stop_gradient(trace.offers)
    points, (way_key, reach_key) = _within(policy, points), random.split(key)
    trials, heads, dimensions, rollouts = points.shape
    ways = random.normal(quick(way_key), (trials, SCOUTS, dimensions, rollouts))
    reach = (0.3 * trace.scales[:, None, None]) ** uniform(reach_key, (trials, 1, 1, rollouts))
    near = _within(policy, trace.points[:, None]) + reach * ways[:, 1:]
    scouts = _within(policy, lax.stop_gradient(jnp.concatenate([ways[:, :1], near], 1)))

    def credit(gains: Array) -> Array:
        own, found = jnp.split(gains, [heads], 1)
        leads = jnp.maximum(found - own.max(1, keepdims=True), 0)[:, :, None]
        gaps = scouts[:, :, None] - points[:, None]
        squares = (gaps * gaps).sum(3)
        costs = squares * (1 + _BUSY * softmax(logits, 1)[:, None])
        secants = leads / (squares + 0.01 * scales[:, None] ** 2)
        slopes = (
            jnp.where(costs == costs.min(2, keepdims=True), secants, 0)[:, :, :, None] * gaps
        ).sum(1)
        return _choice(trace.offers.logits, own) + _PULL * (slopes * trace.offers.points).sum()

    return Contest(_designs(policy, trace, jnp.concatenate([points, scouts], 1)), credit)


def among_nudges(
    policy: NetworkPolicy, key: Array, trace: Trace, rough: tuple[int, ...]
) -> Contest:
    """Both ends of random steps in the rough coordinates. Their difference stands for a slope."""
    space, scales, (size_key, sign_key) = policy.space, policy.scales, random.split(key)
    points = _within(policy, lax.stop_gradient(trace.points)[:, None])
    shape = (len(points), NUDGES // 2, *points.shape[2:])
    grid = space.grid_steps(scales.coordinates(points.swapaxes(2, 3))) / scales.design_spread
    reach = lax.stop_gradient(trace.scales)[:, None, None] * jnp.exp(-3 * uniform(size_key, shape))
    signs = random.rademacher(sign_key, shape) * np.isin(np.arange(shape[2]), rough)[:, None]
    nudges = signs * jnp.maximum(0.5 * grid.swapaxes(2, 3), reach)

    def credit(gains: Array) -> Array:
        ahead, behind = jnp.split(gains[:, :, None], 2, 1)
        slopes = jnp.where(nudges != 0, (ahead - behind) / (2 * nudges), 0).mean(1)
        return (slopes * trace.points).sum()

    return Contest(_designs(policy, trace, points + jnp.concatenate([nudges, -nudges], 1)), credit)


def _choice(logits: Array, gains: Array, urge: float = _URGE) -> Array:
    """Draws logits towards gains. Unlike a policy gradient, it revives a choice that died out."""
    softness = _SOFTNESS * jnp.abs(gains).mean((1, 2), keepdims=True) + 1e-12
    wanted = softmax(gains / softness, 1, where=logits > CLOSED)
    return urge * (softness * wanted * log_softmax(logits, 1)).sum()


def _commitment(logits: Array, gains: Array) -> Array:
    """A policy gradient. Under `_choice`, all the trials of a fixed design would pick alike."""
    bonus = _ENTROPY * jnp.abs(gains).mean((1, 2), keepdims=True)
    return (softmax(logits, 1) * (gains - bonus * log_softmax(logits, 1))).sum()


def _within(policy: NetworkPolicy, points: Array) -> Array:
    low, high = (policy.scales.point(end)[:, None] for end in policy.space.span)
    return jnp.clip(points, low, high)


def _designs(policy: NetworkPolicy, trace: Trace, points: Array) -> Array:
    """The designs at some points, with the picks that the policy made."""
    picks = trace.picks.swapaxes(1, 2)[:, None].repeat(points.shape[1], 1)
    coordinates = policy.scales.coordinates(points.swapaxes(2, 3))
    return policy.space.design(coordinates, picks).swapaxes(2, 3)
