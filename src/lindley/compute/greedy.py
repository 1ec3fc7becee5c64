"""Greedy design: each design maximises the next trial's expected gain, on a particle posterior."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.scipy.special import ndtri

from lindley import limits
from lindley.compute.gain import expected_gain
from lindley.compute.model import Model
from lindley.compute.noise import uniform
from lindley.compute.online import Online, Past
from lindley.compute.smc import COLUMNS, absorb
from lindley.compute.traits import random_designs
from lindley.live.repeats import used_up

_STOCK = 512  # designs to fall back on, half of them random and half informative at the outset
_FIRST, _LATER, _ELITE = 64, 16, 8  # candidates in the first round, in later ones, and kept
_VOTERS = 256  # particles behind a candidate's gain
_DRAWS = 10  # outcomes behind it, where they cannot be listed
_THINNING = 7  # each of those is the middle of this many
_CELLS = 16  # into which the targets' posterior is cut


class Belief(NamedTuple):
    latents: Any  # (size, particles)
    elite: Any  # the best candidates of the last search, best first


class Greedy(Online):
    """One-step-optimal design for any model, with no training. It needs JAX while it runs.

    Args:
        trials: The length of the experiment, if the model does not give it.
        particles: The size of the posterior sample.
        seed: Fixes the particles and the search, so the same history gives the same design.
    """

    def __init__(
        self, model: Model, trials: int | None = None, *, particles: int = 2048, seed: int = 0
    ) -> None:
        self.particles = limits.whole("particles", particles, limits.PARTICLES, least=_VOTERS)
        super().__init__(model, trials, seed)
        informative = np.resize(model.survey.designs, (_STOCK // 2, self.space.size))
        self._stock = np.concatenate([random_designs(model, _STOCK // 2), informative])

    def first_belief(self, key: Array) -> Belief:
        latents = self.model.latent.sample(key, -(-self.particles // COLUMNS) * COLUMNS)
        return Belief(latents, self._stock[-_ELITE:].astype(latents.dtype))

    def believe(self, key: Array, belief: Belief, past: Past) -> Belief:
        latents = absorb(self.model, key, belief.latents, *past[:2], past.count - 1)
        return Belief(latents, belief.elite)

    def choose(self, key: Array, belief: Belief, past: Past) -> tuple[Belief, Array]:
        past_key, search_key = random.split(key)
        parents = jnp.vstack([belief.elite, past.designs[_below(past_key, past.count, _ELITE)]])
        shown = jnp.where(past.seen[:, None], past.designs, jnp.nan)
        elite = self._search(search_key, belief.latents, parents, shown)
        return Belief(belief.latents, elite), elite[0]

    def _search(self, key: Array, latents: Array, parents: Array, shown: Array) -> Array:
        """Evolve candidates from the stock and from earlier designs. Returns the best."""
        space, keys = self.space, random.split(key, 6)
        gain = self._gain(keys[0], latents, 1)

        def rank(gain: Any, designs: Array) -> Array:
            gains = jnp.nan_to_num(jax.vmap(gain)(designs), nan=-1)
            if not space.max_repeats:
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
