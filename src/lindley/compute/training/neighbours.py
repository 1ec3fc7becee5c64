"""Neighbours: weighted thetas that stand for a rollout's posterior after every trial.

Prior draws cannot follow a posterior that shrinks by a factor of e²⁰. But in a simulation the truth
is known, and is a draw from each posterior, so proposals can be placed around it and shaped by the
Fisher information of the first trials, the first half, the whole history and so on.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import logsumexp

from lindley.compute.batching import scan
from lindley.compute.bounds.base import Free, moving_of
from lindley.compute.model import Model
from lindley.compute.noise import uniform
from lindley.compute.particles import HOPELESS, tamed
from lindley.compute.simulate import Rollouts

# One normal proposal for each share of the horizon, with the weight that its trials are given.
_SHARES = np.array([0.15, 0.3, 0.45, 0.6, 0.8, 1, 1])
_HEATS = np.array([0.3, 0.3, 0.3, 0.3, 0.3, 0.1, 1])
_WIDENING = 2.0  # of their variances, in up to four dimensions. In more it would waste most draws.
_REPEATS = 2  # fresh outcomes of each trial, which steady the Fisher information
PROPOSALS = len(_SHARES) + 1  # the prior is one too
CONDENSED = 32

_sum = partial(jnp.einsum, precision="highest")


class Neighbours(NamedTuple):
    thetas: Array  # (width, rollouts, count)
    log_weights: Array  # (rollouts, count): under the prior
    log_likelihoods: Array  # (trials, rollouts, count)


def neighbours(
    model: Model, key: Array, rollouts: Rollouts, draws: Array, free: Free
) -> Neighbours:
    """Importance samples for each rollout, given prior draws (size, count / PROPOSALS)."""
    truth, designs, outcomes = rollouts
    fisher_key, draw_key = random.split(key)
    moving = np.flatnonzero(moving_of(model, free))
    centres, roots = _laplace(model, fisher_key, rollouts, moving)
    white = random.normal(draw_key, (len(_SHARES), len(moving), draws.shape[1]))
    offsets = _sum("hbji,hjn->ibhn", _inverse(roots), white)
    near = (centres.transpose(2, 1, 0)[..., None] + offsets).reshape(*offsets.shape[:2], -1)
    far = jnp.broadcast_to(draws[moving, None], (*near.shape[:2], draws.shape[1]))
    drawn = jnp.concatenate([near, far], -1)
    whole = jnp.broadcast_to(truth[..., None], (len(truth), *drawn.shape[1:]))
    thetas, log_prior = model.latent.unpack(drawn if free is None else whole.at[moving].set(drawn))
    if free is not None:  # the held elements' share of the prior density is a constant
        log_prior -= model.latent.log_density(truth, ~np.array(free))[:, None]
    densities = jnp.concatenate([_log_densities(centres, roots, drawn), log_prior[None]])
    log_weights = log_prior - logsumexp(densities, 0)

    def trial(total: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        term = model.likelihood(thetas, *(x[..., None] for x in inputs))
        return total + term, tamed(term)

    total, terms = scan(trial, log_weights, (designs, outcomes))
    sound = jnp.abs(total) < -HOPELESS
    thetas = jnp.where(sound[None], thetas, model.latent.thetas(truth)[..., None])
    return Neighbours(thetas, jnp.where(sound, log_weights, HOPELESS), terms)


def condensed(key: Array, thetas: Array, log_weights: Array) -> tuple[Array, Array]:
    """Fewer neighbours that stand for the same posterior, in which few of them carry weight.

    One is drawn from each small group by its weight, and takes the weight of the whole group.
    """
    groups = log_weights.shape[-1] // CONDENSED
    lots = -jnp.log(-jnp.log(uniform(key, (groups, 1, CONDENSED))))
    members, weights = jnp.split(thetas, groups, -1), jnp.split(log_weights, groups, -1)
    kept, best = members[0], weights[0] + lots[0]
    for member, weight, lot in zip(members[1:], weights[1:], lots[1:], strict=True):
        kept = jnp.where((weight + lot > best)[None], member, kept)
        best = jnp.maximum(best, weight + lot)
    total = jnp.log(sum(jnp.exp(weight) for weight in weights) + 1e-30)
    return kept, total


def _laplace(
    model: Model, key: Array, rollouts: Rollouts, moving: np.ndarray
) -> tuple[Array, Array]:
    """The proposals' centres (proposals, rollouts, size) and the roots of their precisions."""
    truth, designs, outcomes = rollouts
    trials, _, count = designs.shape
    designs, outcomes = designs.swapaxes(0, 1), outcomes.swapaxes(0, 1)
    draw = jax.vmap(jax.vmap(model.likelihood.draw, (0, 1, 1), 1), (0, None, 1), 1)
    keys = random.split(key, (_REPEATS, trials, count))
    fresh = jax.vmap(draw, (0, None, None), 1)(keys, model.latent.thetas(truth), designs)
    outcomes = jnp.concatenate([outcomes[:, None], fresh], 1)

    def total(latents: Array) -> Array:
        return model.likelihood(model.latent.thetas(latents), designs[:, None], outcomes).sum()

    copies = jnp.broadcast_to(truth[:, None, None], (len(truth), *outcomes.shape[1:]))
    scores = jax.grad(total)(copies)[moving]
    scores = jnp.where(jnp.abs(scores) < 1e12, scores, 0)
    seen = (np.arange(trials)[None, :] < np.ceil(_SHARES * trials)[:, None]) * _HEATS[:, None]
    fisher = _sum("ht,irtb,jrtb->hbij", seen / (1 + _REPEATS), scores, scores)
    unit = jnp.eye(len(moving))[None, None]
    widening = 1 + (_WIDENING - 1) * min(1, 4 / len(moving))
    roots = jnp.linalg.cholesky((unit + fisher * (1 + 1e-5 * unit)) / widening)
    # One Newton step from the truth, towards the mode. The prior is taken as a standard normal.
    start, inverse = truth[moving].T[None], _inverse(roots)
    slope = _sum("ht,itb->hbi", seen, scores[:, 0]) - start
    return start + _sum("hbji,hbjk,hbk->hbi", inverse, inverse, slope) / widening, roots


def _inverse(roots: Array) -> Array:
    unit = jnp.broadcast_to(jnp.eye(roots.shape[-1]), roots.shape)
    return lax.linalg.triangular_solve(roots, unit, left_side=True, lower=True)


def _log_densities(centres: Array, roots: Array, latents: Array) -> Array:
    """Shape (proposals, rollouts, count), from latents of shape (size, rollouts, count)."""
    size = len(latents)
    if size <= 12:  # written out, it fuses into one loop
        offsets = [latents[None, i] - centres[..., i, None] for i in range(size)]
        columns = (
            sum(roots[..., i, j, None] * offsets[i] for i in range(j, size)) for j in range(size)
        )
        distance = sum(column**2 for column in columns)
    else:
        stacked = latents.swapaxes(0, 1)[None] - centres[..., None]
        distance = (_sum("hbij,hbin->hbjn", roots, stacked) ** 2).sum(2)
    log_roots = jnp.log(jnp.diagonal(roots, axis1=-2, axis2=-1)).sum(-1, keepdims=True)
    return log_roots - 0.5 * (distance + size * np.log(2 * np.pi))
