"""Survey a model's design space: where the informative designs lie, and how large outcomes are."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random

from lindley.compute.devices import compiled
from lindley.compute.gain import expected_gain
from lindley.compute.traits import PROBES, Probe, probe, random_designs
from lindley.live.scales import Scales, warp

if TYPE_CHECKING:
    from lindley.compute.model import Model

_CANDIDATES = 1024
_PARTICLES = 256
_ROUNDS = 4
_USEFUL = 0.4  # a design counts as informative from this share of the best one's gain


@dataclass(frozen=True, eq=False)
class Survey:
    scales: Scales
    designs: np.ndarray
    """Informative first designs, of shape (count, size), with the best first."""
    gain: float
    """The information of the best first design that was found."""
    useless: float
    """The share of the first guesses that gave under a hundredth of that."""
    cornered: np.ndarray
    """Whether each coordinate of those designs would do better on its nearer bound."""
    trials: Probe
    """Simulated trials at the informative designs."""


def survey(model: "Model") -> Survey:
    """Home in on the designs that are informative under the prior, from guesses at every scale."""
    space, generator = model.space, np.random.default_rng(0)
    latents = model.latent.sample(random.key(1), PROBES)
    designs = random_designs(model, _CANDIDATES)
    picks, coordinates = space.picks(designs), space.coordinates(designs)
    thetas = np.asarray(model.latent.compiled_thetas(latents[:, :_CANDIDATES]))
    guesses = np.where(space.bounded, coordinates, _wide_guesses(model, thetas, generator))
    rounds = []
    for _ in range(_ROUNDS):
        designs = space.design(guesses, picks)
        gains = np.nan_to_num(_first_gains(model, thetas[:, :_PARTICLES], designs), posinf=0)
        least = min(_USEFUL * gains.max(), np.sort(gains)[-16])
        useful = designs[np.argsort(-gains)[: np.sum(gains >= least)]]
        rounds.append(gains)
        centre, spread = _centre_and_spread(space.coordinates(useful))
        spread = np.maximum(spread, _finest(model, centre))
        guesses = centre + 1.5 * spread * generator.standard_normal(guesses.shape)
        if len(useful) > _CANDIDATES // 8:
            guesses = np.where(space.bounded, coordinates, guesses)
    trials = probe(model, latents, useful[generator.integers(len(useful), size=PROBES)])
    scales = Scales(centre, spread, *_outcome_scales(model, trials))
    useless = float(np.mean(rounds[0] < 0.01 * gains.max()))
    cornered = _cornered(model, thetas[:, :_PARTICLES], useful)
    return Survey(scales, useful, float(gains.max()), useless, cornered, trials)


def _cornered(model: "Model", thetas: np.ndarray, designs: np.ndarray) -> np.ndarray:
    space, (low, high) = model.space, model.space.span
    if not space.bounded.any():
        return space.bounded
    rows = np.arange(_CANDIDATES)
    designs = designs[rows // space.dimensions % len(designs)]
    coordinates = space.coordinates(designs)
    moved = (rows[:, None] % space.dimensions == np.arange(space.dimensions)) & space.bounded
    nearer = np.where(coordinates - low < high - coordinates, low, high)
    pushed = space.design(np.where(moved, nearer, coordinates), space.picks(designs))
    before, after = (np.nan_to_num(_first_gains(model, thetas, x)) for x in (designs, pushed))
    return (after - before) @ moved > 0


def _wide_guesses(model: "Model", thetas: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Coordinates for unbounded fields: of any magnitude, or at a parameter's value."""
    space, shape = model.space, (_CANDIDATES, model.space.dimensions)
    size = 10 ** np.clip(generator.laplace(0, 2, (_CANDIDATES, 1)), -9, 9)
    values = size * generator.standard_normal(shape)
    elements = generator.integers(len(thetas), size=(_CANDIDATES, 1)) + np.arange(shape[1])
    borrowed = thetas[elements % len(thetas), np.arange(_CANDIDATES)[:, None]]
    values = np.where(generator.random((_CANDIDATES, 1)) < 0.25, borrowed, values)
    for field, where in space.ordered:
        low, high = getattr(field, "low", -np.inf), getattr(field, "high", np.inf)
        part = values[:, where]
        part[:] = np.where(part <= low, low + np.abs(part), part)
        part[:] = np.where(part >= high, high - np.abs(part), part)
    return space.coordinates(values)


@partial(compiled, static_argnums=0)
def _first_gains(model: "Model", thetas: Array, designs: Array) -> Array:
    even = jnp.full(_PARTICLES, -np.log(_PARTICLES))
    outcomes = model.traits.outcomes_or(32)
    gain = partial(expected_gain, model.likelihood, outcomes, random.key(0), thetas, even)
    return lax.map(gain, designs, batch_size=32)


def _centre_and_spread(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each column, with outliers pulled in."""
    low, high = np.quantile(samples, [0.1, 0.9], axis=0)
    tamed = samples.clip(low - (high - low) / 2, high + (high - low) / 2)
    return tamed.mean(0), tamed.std(0)


def _finest(model: "Model", centre: np.ndarray) -> np.ndarray:
    """The least spread worth working in: a grid step, or what float32 can tell apart."""
    return np.maximum(model.space.grid_steps(centre), 1e-5 * np.abs(centre) + 1e-12)


def _outcome_scales(model: "Model", trials: Probe) -> tuple[np.ndarray, ...]:
    space = model.traits.outcome_space
    first, second = (
        np.nan_to_num(warp(space, x.astype(float))) for x in (trials.outcomes, trials.repeats)
    )
    centre, spread = _centre_and_spread(first)
    spread = np.where(spread > 0, spread, np.where(first.std(0) > 0, first.std(0), 1))
    gaps = [column[column > 0] for column in np.abs(first - second).T]
    noise = np.array([np.median(gap) if len(gap) else np.inf for gap in gaps])
    return centre, spread, noise.clip(1e-4 * spread, spread)
