"""One run of sequential Monte Carlo through a whole history.

A run starts from a *wide* distribution: half the prior, and half far beyond it. The prior comes in
along with the trials, a share with each, so that a participant far outside it is not lost early.
"""

import itertools
import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random

from lindley import limits
from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.particles import Particles, tamed
from lindley.compute.smc import mixed_guides, temper

PARTICLES = 2048

_REACH = 4.0  # the scale of the wide half, a Laplace distribution over latents
_OPENING = 256  # trials; any later ones are shuffled, and come in doubling batches
_BLOCK = 32  # trials that are summed without regard to rounding
_ROOM = 2**21  # numbers to which a history is padded, so that its length costs no compilation


class Run(NamedTuple):
    latents: np.ndarray  # (size, PARTICLES)
    log_evidence: float  # NaN if the run was lost: some trial pulled it too far to follow
    stepwise: bool


def run(
    model: Model,
    designs: np.ndarray,
    outcomes: np.ndarray,
    moves: int,
    generator: np.random.Generator,
    stepwise: bool,
) -> Run:
    """Draw from the posterior of designs and outcomes of shape (trials, size).

    Args:
        stepwise: Take the opening trials a few at a time, in order, which retraces an adaptive
            experiment as it closes in. Otherwise take them together, so that early ones cannot
            mislead.
    """
    count = len(designs)
    order = np.arange(count)
    generator.shuffle(order[_OPENING if stepwise else 0 :])
    history = _padded(designs[order], outcomes[order])
    latents: Any = prior_draws(model, generator, PARTICLES)
    latents[:, ::2] = generator.laplace(0, _REACH, latents[:, ::2].shape)
    gains = []
    for start, stop in itertools.pairwise(_stops(count, stepwise)):
        seed = generator.integers(limits.SEED, dtype=np.uint32)
        latents, gain = _advance(model, seed, latents, history, start, stop, count, moves)
        gains.append(float(gain))
        if math.isnan(gain):
            break
    return Run(np.asarray(latents), math.fsum(gains), stepwise)


def prior_draws(model: Model, generator: np.random.Generator, count: int) -> np.ndarray:
    return model.latent.sample(random.key(int(generator.integers(2**31))), count)


def _stops(count: int, stepwise: bool) -> list[int]:
    """How many trials are in after each batch."""
    stops = [0, 1 if stepwise else min(count, _OPENING)]
    while (last := stops[-1]) < count:
        following = last + 1 + last // 4 if last < _OPENING else 2 * last
        stops.append(min(following, count))
    return stops


def _padded(*arrays: np.ndarray) -> list[Array]:
    rows = min(_ROOM // sum(array.shape[1] for array in arrays), limits.RECORDED_TRIALS)
    rows = _BLOCK + (rows if len(arrays[0]) <= rows else limits.RECORDED_TRIALS)
    kind = jnp.result_type(float)
    return [jax.device_put(np.pad(x.astype(kind), ((0, rows - len(x)), (0, 0)))) for x in arrays]


@partial(compiled, static_argnums=0)
def _advance(
    model: Model,
    seed: Array,
    latents: Array,
    history: list[Array],
    start: Array,
    stop: Array,
    count: Array,
    moves: Array,
) -> tuple[Array, Array]:
    """Take in trials `start` to `stop`, of `count` in all, and their share of the prior."""

    def weigh(latents: Array) -> Particles:
        thetas, log_prior = model.latent.unpack(latents)
        log_far = -sum(map(jnp.abs, latents)) / _REACH - len(latents) * math.log(2 * _REACH)
        log_wide = jnp.logaddexp(log_prior, log_far) - math.log(2)

        def log_factor(span: Array) -> Array:
            share = (span[1] - span[0]) / count
            return tamed(_total(model, thetas, history, *span) + share * (log_prior - log_wide))

        earlier, newest = lax.map(log_factor, jnp.array([[0, start], [start, stop]]))
        return Particles(latents, log_wide + earlier, newest)

    return temper(random.key(seed), latents, weigh, mixed_guides, moves, 64 + 8 * len(latents))


def _total(model: Model, thetas: Array, history: list[Array], start: Array, stop: Array) -> Array:
    """The log likelihood of a span of trials. Kahan's sum keeps a long one right in float32."""

    def add(number: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        (total, excess), first = carry, start + number * _BLOCK
        designs, outcomes = (
            lax.dynamic_slice_in_dim(x, first, _BLOCK)[..., None, None] for x in history
        )
        used = jnp.minimum(stop - first, _BLOCK)
        term = model.likelihood.total(thetas, designs, outcomes, used) - excess
        return total + term, (total + term - total) - term

    zeros = jnp.zeros(thetas.shape[1:])
    return lax.fori_loop(0, -((start - stop) // _BLOCK), add, (zeros, zeros))[0]
