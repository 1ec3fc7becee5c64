"""The information that one more trial is expected to give, on weighted particles."""

import jax
import jax.numpy as jnp
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley.compute.likelihood import Likelihood

_TINY = 1e-30


def systematic(key: Array, log_weights: Array, count: int) -> Array:
    """Indices of `count` particles, evenly spaced through their weights."""
    edges = jnp.cumsum(jax.nn.softmax(log_weights))
    spots = (jnp.arange(count) + random.uniform(key)) / count * edges[-1]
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
) -> Array:
    """The mutual information between a particle and the next outcome, smooth in the design.

    Args:
        outcomes: Every possible outcome, of shape (size, count), for an exact sum. Or how many to
            draw: the same key then draws from the same particles for every design.
        thetas: Shape (width, particles).
        log_weights: Normalised, of shape (particles,).
        cells: Membership (particles, cells), to score only which cell a particle lies in.
    """
    exact = not isinstance(outcomes, int)
    if isinstance(outcomes, int):
        source_key, *keys = random.split(key, outcomes + 1)
        sources = thetas[:, systematic(source_key, log_weights, outcomes)]
        draw = jax.vmap(likelihood.draw, (0, 1, None), 1)
        outcomes = lax.stop_gradient(draw(jnp.stack(keys), sources, lax.stop_gradient(design)))
    log_p = likelihood(thetas[:, None, :], design[:, None, None], outcomes[:, :, None])
    log_joint = log_weights[None, :] + log_p
    peak = jnp.zeros((len(log_p), 1)) if exact else lax.stop_gradient(log_joint.max(1, keepdims=True))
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


def normalised(log_weights: Array) -> Array:
    """Log weights that sum to one over the last axis."""
    return log_weights - logsumexp(log_weights, -1, keepdims=True)
