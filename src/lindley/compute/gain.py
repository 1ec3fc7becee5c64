"""The information that one more trial is expected to give, on weighted particles."""

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley.compute.likelihood import Likelihood
from lindley.compute.noise import uniform

_TINY = 1e-30


def systematic(key: Array, log_weights: Array, count: int) -> Array:
    """Indices of `count` particles, evenly spaced through their weights."""
    edges = jnp.cumsum(jax.nn.softmax(log_weights))
    spots = (jnp.arange(count) + uniform(key, ())) / count * edges[-1]
    method = "compare_all" if len(edges) * count <= 4096 else "scan"
    return jnp.searchsorted(edges[:-1], spots, side="right", method=method)


def expected_gain(
    likelihood: Likelihood,
    outcomes: Array | int,
    key: Array,
    thetas: Array,
    log_weights: Array,
    design: Array,
    cells: Array | None = None,
    thinning: int = 1,
) -> Array:
    """The mutual information between a particle and the next outcome, smooth in the design.

    Args:
        outcomes: Every possible outcome, of shape (size, count), for an exact sum. Or how many to
            draw: the same key then draws from the same particles for every design.
        thetas: Shape (width, particles).
        log_weights: Normalised, of shape (particles,).
        cells: Membership (particles, cells), to score only which cell a particle lies in.
        thinning: Draw this many times more outcomes, and keep those at even ranks. That trades
            noise for a little bias, and stops a search from exploiting one lucky draw.
    """
    exact = not isinstance(outcomes, int)
    if exact and jnp.shape(outcomes)[1] == 2 and cells is None:
        first = jnp.asarray(outcomes)[:, :1]
        return _two_way_gain(likelihood(thetas, design[:, None], first), jnp.exp(log_weights))
    if isinstance(outcomes, int):
        keys = random.split(key, outcomes * thinning + 1)
        sources = thetas[:, systematic(keys[0], log_weights, len(keys) - 1)]
        draw = jax.vmap(likelihood.draw, (0, 1, None), 1)
        drawn = lax.stop_gradient(draw(keys[1:], sources, lax.stop_gradient(design)))
        outcomes = drawn if thinning == 1 else _thin(drawn, thinning)
    log_p = likelihood(thetas[:, None, :], design[:, None, None], outcomes[:, :, None])
    log_joint = log_weights[None, :] + log_p
    peak = (
        jnp.zeros((len(log_p), 1)) if exact else lax.stop_gradient(log_joint.max(1, keepdims=True))
    )
    joint, log_p = jnp.exp(log_joint - peak), log_p - peak
    if cells is not None:
        joint = joint @ cells
        log_p = jnp.log(joint + _TINY) - jnp.log(jnp.exp(log_weights) @ cells + _TINY)[None, :]
    marginal = joint.sum(1)
    log_marginal = jnp.log(marginal + _TINY)
    weighted = (joint * jnp.maximum(log_p, -1e4)).sum(1)
    if exact:
        return (weighted - marginal * log_marginal).sum()
    # Each drawn outcome's gain, and the score term for how likely the design makes that outcome.
    gains = weighted / marginal - log_marginal
    advantage = lax.stop_gradient(gains - gains.mean()) / (len(gains) - 1)
    return gains.mean() + (advantage * (log_marginal - lax.stop_gradient(log_marginal))).sum()


def _two_way_gain(log_chances: Array, weights: Array) -> Array:
    """With two outcomes, the chance of one gives that of the other, at half the cost."""

    def entropy(chance: Array, log_chance: Array) -> Array:
        other = jnp.maximum(1 - chance, _TINY)
        return -chance * log_chance - other * jnp.log(other)

    chances = jnp.exp(log_chances)
    mean = (weights * chances).sum()
    own = entropy(chances, jnp.maximum(log_chances, -1e4))
    return entropy(mean, jnp.log(mean + _TINY)) - (weights * own).sum()


def _thin(outcomes: Array, thinning: int) -> Array:
    """The middle outcome of each run of `thinning`, in order of size."""
    sizes, places = outcomes.sum(0), jnp.arange(outcomes.shape[1])
    ties = (sizes[:, None] == sizes[None, :]) & (places[:, None] < places[None, :])
    ranks = ((sizes[:, None] < sizes[None, :]) | ties).astype(sizes.dtype).sum(0)
    kept = ranks[None, :] == places[thinning // 2 :: thinning, None]
    return jnp.where(kept[None], outcomes[:, None, :], 0).sum(2)


def normalised(log_weights: Array) -> Array:
    """Log weights that sum to one over the last axis."""
    return log_weights - logsumexp(log_weights, -1, keepdims=True)
