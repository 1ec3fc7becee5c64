"""The information's slope in one trial's design, from the outcome that the trial really had.

Thetas have shape (width, rollouts, neighbours), and weights (rollouts, neighbours). Designs and
outcomes have shape (size, rollouts).
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import logsumexp

from lindley.compute.gain import normalised
from lindley.compute.model import Model

_STEEPEST = 30.0  # in log likelihood, between neighbouring outcomes


def own_less_mean(
    model: Model, truth: Array, thetas: Array, weights: Array, design: Array, outcome: Array
) -> tuple[Array, Array]:
    """The truth's score less the posterior's mean score, in the design and in the outcome."""
    thetas = jnp.where(weights[None] > 0, thetas, truth[..., None])  # the ruled out have no slope

    def surprise(design: Array, outcome: Array) -> Array:
        others = model.likelihood(thetas, design[..., None], outcome[..., None])
        return model.likelihood(truth, design, outcome).sum() - (weights * others).sum()

    return jax.grad(surprise, (0, 1))(design, outcome)


def covariance(model: Model, thetas: Array, weights: Array, design: Array, outcome: Array) -> Array:
    """The same slope, with much less noise: averaged over which neighbour is the truth.

    That leaves a posterior covariance, between how the outcome moves with the design and how the
    likelihood moves with the outcome.
    """
    likelihood, weights = model.likelihood, weights[None]
    design, outcome = design[..., None], outcome[..., None]
    if model.traits.outcome_space.discrete:
        raised = outcome[:, None] + jnp.eye(len(outcome))[..., None, None]
        pull = likelihood(thetas[:, None], design[:, None], raised)
        pull = (pull - likelihood(thetas, design, outcome)[None]).clip(-_STEEPEST, _STEEPEST)
        pull -= logsumexp(pull, -1, weights, keepdims=True)
    else:
        each = jnp.broadcast_to(outcome, (len(outcome), *weights.shape[1:]))
        pull = jax.grad(lambda outcome: likelihood(thetas, design, outcome).sum())(each)
        pull = lax.optimization_barrier(pull)  # or XLA would work it out twice
        pull -= jnp.einsum("ibn,bn->ib", pull, weights[0], precision="highest")[..., None]
    for end, _ in model.traits.ends:
        pull = jnp.where(outcome == end, 0, pull)
    slope = jax.grad(lambda x: (weights * pull * likelihood.carried(thetas, x, outcome)).sum())
    return slope(design)[..., 0]


def crossings(model: Model, thetas: Array, log_weights: Array, design: Array) -> Array:
    """What a clipped outcome adds to `covariance`: the loss as it crosses into an end's atom."""

    def slope(end: Array) -> Array:
        def at(outcome: Array, design: Array) -> Array:
            terms = model.likelihood(thetas, design[..., None], outcome.reshape(1, 1, 1))
            return log_weights + terms

        atom, backward = jax.vjp(lambda design: at(end[0], design), design)
        jump: Any = normalised(atom) - normalised(at(end[1], design))
        (slope,) = backward(jnp.exp(atom) * jump.clip(-_STEEPEST, _STEEPEST))
        return jnp.where(jnp.isfinite(slope), slope, 0)  # an end of the base's own has no atom

    return lax.map(slope, jnp.array(model.traits.ends)).sum(0)
