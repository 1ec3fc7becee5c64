"""The information that one more trial is expected to give, on weighted particles."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import logsumexp

from lindley.compute.likelihood import Likelihood
from lindley.compute.noise import split, uniform

_TINY = 1e-30

_BLOCK = 16


def systematic(key: Array, log_weights: Array, count: int) -> Array:
    """Indices of `count` particles, evenly spaced through their weights."""
    edges = _running_sum(jax.nn.softmax(log_weights))
    spots = (jnp.arange(count) + uniform(key, ())) / count * edges[-1]
    method = "compare_all" if len(edges) * count <= 4096 else "scan"
    return jnp.searchsorted(edges[:-1], spots, side="right", method=method)


def _running_sum(x: Array) -> Array:
    """`cumsum`, by a product within each block. On a CPU it takes under half the time."""
    blocks = (
        jnp.pad(x, (0, -len(x) % _BLOCK)).reshape(-1, _BLOCK) @ jnp.tri(_BLOCK, dtype=x.dtype).T
    )
    return (blocks + jnp.pad(jnp.cumsum(blocks[:-1, -1]), (1, 0))[:, None]).ravel()[: len(x)]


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
    if not isinstance(outcomes, int):
        if outcomes.shape[1] == 2 and cells is None:
            log_chances = likelihood(thetas, design[:, None], jnp.asarray(outcomes)[:, :1])
            return _two_way_gain(log_chances, jnp.exp(log_weights))
        log_p = likelihood(thetas[:, None, :], design[:, None, None], outcomes[:, :, None])
        weighted, marginal = _sums(log_p, log_weights, cells)
        return (weighted - marginal * jnp.log(marginal + _TINY)).sum()
    keys = split(key, outcomes * thinning + 1)
    sources = thetas[:, systematic(keys[0], log_weights, len(keys) - 1)]
    draw = jax.vmap(likelihood.draw, (0, 1, None), 1)
    drawn = lax.stop_gradient(draw(keys[1:], sources, lax.stop_gradient(design)))
    drawn = drawn if thinning == 1 else _thin(drawn, thinning)
    gains, log_marginal = outcome_gains(likelihood, drawn, thetas, log_weights, design, cells)
    # The score term, for how likely the design makes each outcome.
    advantage = lax.stop_gradient(gains - gains.mean()) / (len(gains) - 1)
    return gains.mean() + (advantage * (log_marginal - lax.stop_gradient(log_marginal))).sum()


def outcome_gains(
    likelihood: Likelihood,
    outcomes: Array,
    thetas: Array,
    log_weights: Array,
    design: Array,
    cells: Array | None = None,
) -> tuple[Array, Array]:
    """What each of some outcomes would teach, and its log chance up to a constant of its own."""
    log_p = likelihood(thetas[:, None, :], design[:, None, None], outcomes[:, :, None])
    peak = lax.stop_gradient((log_weights[None, :] + log_p).max(1, keepdims=True))
    weighted, marginal = _sums(log_p - peak, log_weights, cells)
    log_marginal = jnp.log(marginal + _TINY)
    return weighted / marginal - log_marginal, log_marginal


def _sums(log_p: Array, log_weights: Array, cells: Array | None) -> tuple[Array, Array]:
    """For each outcome, the weighted sums of p log p and of p."""
    joint = jnp.exp(log_weights[None, :] + log_p)
    if cells is not None:
        joint = joint @ cells
        log_p = jnp.log(joint + _TINY) - jnp.log(jnp.exp(log_weights) @ cells + _TINY)[None, :]
    return (joint * jnp.maximum(log_p, -1e4)).sum(1), joint.sum(1)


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
