"""Greedy design: each design maximises the next trial's expected gain, on a particle posterior."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.scipy.special import ndtri

from lindley import limits
from lindley.compute.check import require_usable
from lindley.compute.gain import expected_gain
from lindley.compute.model import Model, require_model
from lindley.compute.noise import uniform
from lindley.compute.smc import COLUMNS, absorb
from lindley.compute.traits import random_designs
from lindley.live.policy import Policy, State
from lindley.live.repeats import used_up

_STOCK = 512  # designs to fall back on, half of them random and half informative at the outset
_FIRST, _LATER, _ELITE = 64, 16, 8  # candidates in the first round, in later ones, and kept
_VOTERS = 256  # particles behind a candidate's gain
_DRAWS = 10  # outcomes behind it, where they cannot be listed
_THINNING = 7  # each of those is the middle of this many
_CELLS = 16  # into which the targets' posterior is cut


class Memory(NamedTuple):
    """NumPy arrays in a session, and JAX's in a simulation."""

    latents: Any  # (size, particles)
    designs: Any  # (trials, size)
    outcomes: Any  # (trials, size)
    elite: Any  # the best candidates for the next design, best first


class Greedy(Policy):
    """One-step-optimal design for any model, with no training. It needs JAX while it runs.

    Args:
        trials: The length of the experiment, if the model does not give it.
        particles: The size of the posterior sample.
        seed: Fixes the particles and the search, so the same history gives the same design.
    """

    light = False

    def __init__(
        self, model: Model, trials: int | None = None, *, particles: int = 2048, seed: int = 0
    ) -> None:
        self.trials, self.model = require_model(model).horizon(trials), model
        particles = limits.whole("particles", particles, limits.PARTICLES, least=_VOTERS)
        key = random.key(limits.whole("seed", seed, limits.SEED, least=0))
        require_usable(model)
        self.space, self.outcome_space = model.space, model.traits.outcome_space
        prior_key, self._key = random.split(random.fold_in(key, 2**31 + 1))
        informative = np.resize(model.survey.designs, (_STOCK // 2, self.space.size))
        self._stock = np.concatenate([random_designs(model, _STOCK // 2), informative])
        self._advance = jax.jit(self._next_memory)
        self._prepared: set[int] = set()
        with model.precision():
            self._latents = model.latent.sample(prior_key, -(-particles // COLUMNS) * COLUMNS)
            first = jax.jit(self._search)(self._key, self._latents, self._stock[-_ELITE:], None)
            self._elite = np.asarray(first)

    def __repr__(self) -> str:
        return f"Greedy({self.model}, trials={self.trials})"

    def prepare(self, trials: int) -> None:
        if trials not in self._prepared:
            outcome = self.model.survey.trials.outcomes[0].astype(float)
            self.observe(self.start(trials), self._elite[0].astype(float), outcome)
            self._prepared.add(trials)

    def first_memory(self, trials: int) -> Memory:
        kind = self._latents.dtype
        designs = np.tile(self._elite[0], (trials, 1))
        outcomes = np.zeros((trials, self.outcome_space.size), kind)
        return Memory(self._latents, designs, outcomes, self._elite)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        design, fields = state.memory.elite[0], self.space.unordered
        picks = zip(self.space.picks(design), fields, strict=True)
        return design, [1.0 * (pick == np.arange(field.count)) for pick, field in picks]

    def remember(self, state: State, design: Array, outcome: Array) -> Memory:
        if isinstance(design, jax.core.Tracer):
            return self._next_memory(state, design, outcome)
        with self.model.precision():
            return jax.tree.map(np.asarray, self._advance(state, design, outcome))

    def _next_memory(self, state: State, design: Array, outcome: Array) -> Memory:
        trial, (latents, designs, outcomes, elite) = state.trial, state.memory
        keys = random.split(random.fold_in(self._key, trial), 3)
        designs, outcomes = designs.at[trial].set(design), outcomes.at[trial].set(outcome)
        latents = absorb(self.model, keys[0], latents, designs, outcomes, trial)
        past = designs[_below(keys[1], trial + 1, _ELITE)]
        shown = jnp.where((jnp.arange(len(designs)) <= trial)[:, None], designs, jnp.nan)
        elite = self._search(keys[2], latents, jnp.concatenate([elite, past]), shown)
        return Memory(latents, designs, outcomes, elite)

    def _search(self, key: Array, latents: Array, parents: Array, shown: Array | None) -> Array:
        """Evolve candidates from the stock and from earlier designs. Returns the best."""
        space, keys = self.space, random.split(key, 6)
        gain = self._gain(keys[0], latents, 1)

        def rank(gain: Any, designs: Array) -> Array:
            gains = jnp.nan_to_num(jax.vmap(gain)(designs), nan=-1)
            if shown is None or not space.max_repeats:
                return gains
            return jnp.where(used_up(space, designs, shown), -2, gains)

        def best(designs: Array, gains: Array) -> tuple[Array, Array]:
            gains, places = lax.top_k(gains, _ELITE)
            return designs[places], gains

        def evolve(number: Array, carry: Any) -> Any:
            elite, gains = carry
            young = self._vary(random.fold_in(keys[1], number), elite, _LATER)
            return best(
                jnp.concatenate([elite, young]), jnp.concatenate([gains, rank(gain, young)])
            )

        fresh = jnp.asarray(self._stock)[_below(keys[2], _STOCK, _FIRST // 4)]
        varied = self._vary(keys[3], parents, _FIRST // 4)
        borrowed = self._borrow(keys[5], latents, jnp.concatenate([fresh, varied]))
        designs = jnp.concatenate([fresh, varied, borrowed])
        if not space.dimensions and len(space.unordered) == 1:  # a bank can be searched whole
            designs = jnp.arange(max(space.unordered[0].count, _ELITE), dtype=float)[:, None]
            designs %= space.unordered[0].count
        rounds = min(2 + 2 * space.size, 24)
        elite = lax.fori_loop(0, rounds, evolve, best(designs, rank(gain, designs)))[0]
        return best(elite, rank(self._gain(keys[4], latents, 2), elite))[0]

    def _gain(self, key: Array, latents: Array, care: int) -> Any:
        """The expected gain as a function of the design. More `care` means less noise."""
        model, (voter_key, cell_key, draw_key) = self.model, random.split(key, 3)
        count = min(latents.shape[1], _VOTERS * care * (1 if model.nuisances is None else 2))
        stride = latents.shape[1] // count
        voters = latents[:, _below(voter_key, stride, 1) + stride * jnp.arange(count)]
        cells = None if model.nuisances is None else _cells(cell_key, voters, model.nuisances)
        outcomes, even = model.traits.outcomes_or(_DRAWS * care), jnp.full(count, -np.log(count))
        thetas = model.latent.thetas(voters)
        return partial(
            expected_gain,
            model.likelihood,
            outcomes,
            draw_key,
            thetas,
            even,
            cells=cells,
            thinning=_THINNING,
        )

    def _borrow(self, key: Array, latents: Array, designs: Array) -> Array:
        """Designs that take their numbers from particles: many lie where a parameter does."""
        space, count = self.space, len(designs)
        thetas = self.model.latent.thetas(latents[:, _below(key, latents.shape[1], count)]).T
        places = np.arange(count * space.dimensions).reshape(count, -1) % thetas.shape[1]
        values = jnp.take_along_axis(thetas, places, 1)
        return space.design(space.coordinates(values), space.picks(designs)).astype(float)

    def _vary(self, key: Array, parents: Array, count: int) -> Array:
        """Children of the parents, mostly of the first, at steps of every size."""
        space, scales = self.space, self.model.survey.scales
        lot_key, step_key, pick_key = random.split(key, 3)
        lots = uniform(lot_key, (6, count))
        own, first, second = parents[(len(parents) * lots[:3] ** np.c_[[2, 1, 1]]).astype(int)]
        kind, length, share = lots[3:, :, None]
        normal = ndtri(uniform(step_key, (count, space.dimensions)))
        places, picks = space.coordinates(own), space.picks(own)
        gap = jnp.abs(space.coordinates(first) - space.coordinates(second))
        reach = jnp.where(
            kind < 0.4, gap * length, scales.design_spread * jnp.exp(0.5 - 6 * length)
        )
        step = normal * jnp.maximum(reach, 0.7 * space.grid_steps(places))
        options = np.array([field.count for field in space.unordered], int)[None, :]
        others = (uniform(pick_key, picks.shape) * options).astype(picks.dtype)
        redraw = share < (0.3 if space.dimensions else 1)
        return space.design(places + step, jnp.where(redraw, others, picks)).astype(float)


def _below(key: Array, limit: Array | int, count: int) -> Array:
    return (uniform(key, (count,)) * limit).astype(int)


def _cells(key: Array, latents: Array, nuisances: tuple[bool, ...]) -> Array:
    """Group particles by their nearest centre in the targets: membership (particles, cells)."""
    targets = latents[~np.array(nuisances)]
    targets /= targets.std(1, keepdims=True) + 1e-9
    order = jnp.argsort(targets[0])
    spots = (jnp.arange(_CELLS) + uniform(key, ())) / _CELLS * len(order)
    centres = targets[:, order[spots.astype(int)]]
    distances = ((targets[:, :, None] - centres[:, None, :]) ** 2).sum(0)
    return jax.nn.one_hot(distances.argmin(1), _CELLS)
