"""Badapted (Vincent and Rainforth 2017): greedy design on a grid of discounting questions."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.scipy.special import ndtri, rel_entr

from lindley import limits
from lindley.baselines.questionnaires import Questionnaire
from lindley.baselines.ranges import Ranges
from lindley.compute.gain import systematic
from lindley.compute.model import Model, require_model
from lindley.compute.noise import uniform
from lindley.compute.online import Online, Past
from lindley.compute.particles import tamed
from lindley.errors import SettingError
from lindley.models import discounting

_AMOUNTS = np.arange(1, 100, dtype="float32")
_MONTHS, _YEARS = np.array([3, 4, 5, 6, 8, 9]), np.array([*range(1, 9), 10, 15, 20, 25])
_DELAYS = np.concatenate([range(1, 8), [14, 21, 28], 30 * _MONTHS, 365 * _YEARS], dtype="float32")
_QUESTIONS = np.stack(np.meshgrid(_AMOUNTS, _DELAYS)).reshape(2, -1)

_ROUNDS = 50  # of population Monte Carlo, and of the search
_WALK = 2.0  # the sd of a particle's step, in every parameter's own units
_FEWEST, _MOST, _CERTAIN = 10, 200, 0.05  # questions searched, and the doubt that each must leave
_PENALTY = 2.0
_FLOOR = 0.01  # the share of the search that is spread evenly


class Badapted(Online):
    """Population Monte Carlo, and an annealed search that shuns questions like the earlier ones.

    Args:
        model: `discounting`, which is the default, or another model of the same questions.
        particles: The size of the posterior sample.
    """

    light = True

    def __init__(
        self,
        model: Model | None = None,
        trials: int | None = None,
        *,
        particles: int = 100,
        seed: int = 0,
    ) -> None:
        self.particles = limits.whole("particles", particles, limits.ONLINE_SAMPLES, least=2)
        model = discounting() if model is None else require_model(model)
        mismatch = Questionnaire.space.mismatch(model.space)
        if mismatch or model.traits.outcome_space != Questionnaire.outcome_space:
            cause = mismatch or f"its outcome is {model.traits.outcome_space}"
            raise SettingError(f"Badapted asks the questions of `discounting`, but {cause}.")
        super().__init__(model, trials, seed)
        self._ranges = Ranges(model, "Badapted")

    def first_belief(self, key: Array) -> Array:
        return self._ranges.sample(key, self.particles)

    def believe(self, key: Array, belief: Array, past: Past) -> Array:
        designs, outcomes = past.designs[..., None], past.outcomes[..., None]

        def move(thetas: Array, keys: Array) -> tuple[Array, None]:
            steps = ndtri(uniform(keys[0], thetas.shape))
            thetas += _WALK * steps
            log_weights = self._ranges.log_density(thetas) + 0.5 * (steps**2).sum(0)
            log_weights += self.model.likelihood.total(thetas, designs, outcomes, past.count)
            return thetas[:, systematic(keys[1], tamed(log_weights), self.particles)], None

        return lax.scan(move, belief, random.split(key, (_ROUNDS, 2)))[0]

    def choose(self, key: Array, belief: Array, past: Past) -> tuple[Array, Array]:
        chances = self._later(jnp.median(belief, 1, keepdims=True), _QUESTIONS)
        doubts, places = lax.top_k(jnp.minimum(chances, 1 - chances), _MOST)
        questions = jnp.asarray(_QUESTIONS)[:, places]
        allowed = (doubts >= _CERTAIN) | (np.arange(_MOST) < _FEWEST)
        worth = allowed / (1 + _PENALTY * _crowding(questions, past))

        def utility(tries: Array, gains: Array) -> Array:
            """A first try shows no gain, so until the second a question keeps an even share."""
            return jnp.where(
                tries > 1, worth * gains / jnp.maximum(tries, 1), allowed / allowed.sum()
            )

        def search(sums: Any, inputs: tuple[Array, Array]) -> tuple[Any, None]:
            """Each particle tries one question, ever more often among the best so far."""
            (tries, laters, gains), (power, keys) = sums, inputs
            utilities = utility(tries, gains)
            shares = ((utilities + 1e-9) / (utilities.max() + 1e-9)) ** power
            shares = allowed * jnp.maximum(shares / shares.sum(), _FLOOR / allowed.sum())
            picks = systematic(keys[0], jnp.log(shares), self.particles)
            picks = jnp.roll(picks, (uniform(keys[1], ()) * self.particles).astype(int))
            later = self._later(belief, questions[:, picks])
            tries, laters = tries.at[picks].add(1), laters.at[picks].add(later)
            mean = laters[picks] / tries[picks]
            gain = rel_entr(later, mean) + rel_entr(1 - later, 1 - mean)
            return (tries, laters, gains.at[picks].add(jnp.nan_to_num(gain, posinf=0))), None

        rounds = jnp.arange(1, _ROUNDS + 1), random.split(key, (_ROUNDS, 2))
        tries, _, gains = lax.scan(search, (jnp.zeros(_MOST),) * 3, rounds)[0]
        return belief, questions[:, utility(tries, gains).argmax()]

    def _later(self, thetas: Array, questions: Any) -> Array:
        """The chance that the later amount is chosen."""
        return jnp.exp(self.model.likelihood(thetas, questions, jnp.ones((1, 1))))


def _crowding(questions: Array, past: Past) -> Array:
    """The density of the earlier questions at each of these, from 0 to 1, by rank on the grid."""
    both = jnp.hstack([questions, past.designs.T])
    pairs = zip(both, (_AMOUNTS, _DELAYS), strict=True)
    ranks = jnp.stack([jnp.interp(x, grid, jnp.linspace(0, 1, len(grid))) for x, grid in pairs])
    gaps = (ranks[:, :, None] - ranks[:, None, _MOST:]) * past.count
    density = (jnp.exp(-0.5 * (gaps**2).sum(0)) * past.seen[None, :]).sum(1)
    return density[:_MOST] / (density.max() + 1e-30)
