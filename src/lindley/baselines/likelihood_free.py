"""SeqBED (Kleinegesse, Drovandi and Gutmann 2021): greedy design from a simulator alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.nn import sigmoid, softmax

from lindley import limits
from lindley.baselines.gaussian_process import maximise
from lindley.baselines.ranges import Ranges, require_plain
from lindley.compute.gain import normalised, systematic
from lindley.compute.model import Model, require_model
from lindley.compute.online import Online, Past

_RIDGE, _NEWTON_STEPS = 0.1, 10
_REACH = 2.5  # of the search on an unbounded field, in sds of the informative designs


class Belief(NamedTuple):
    thetas: Array  # (width, particles)
    log_weights: Array


class SeqBED(Online):
    """Never reads the likelihood. For each particle, a logistic regression on an outcome's first
    three powers tells its simulated outcomes from everyone's, and so estimates p(y | θ) / p(y).

    The defaults take seconds for each trial.

    Args:
        particles: The size of the weighted posterior sample.
        simulations: The outcomes on each side of a regression.
        evaluations: The designs that a Gaussian-process search tries for each trial.
    """

    def __init__(
        self,
        model: Model,
        trials: int | None = None,
        *,
        particles: int = 1000,
        simulations: int = 1000,
        evaluations: int = 20,
        seed: int = 0,
    ) -> None:
        most = limits.ONLINE_SAMPLES
        self.particles = limits.whole("particles", particles, most, least=2)
        self.simulations = limits.whole("simulations", simulations, most, least=2)
        self.evaluations = limits.whole("evaluations", evaluations, most // 16, least=6)
        require_plain(require_model(model), "SeqBED")
        self._ranges = Ranges(model, "SeqBED")
        super().__init__(model, trials, seed)

    def first_belief(self, key: Array) -> Belief:
        return Belief(
            self._ranges.sample(key, self.particles), normalised(jnp.zeros(self.particles))
        )

    def believe(self, key: Array, belief: Belief, past: Past) -> Belief:
        ratio_key, pick_key, move_key = random.split(key, 3)
        design, outcome = past.designs[past.count - 1], past.outcomes[past.count - 1]
        ratios = self._log_ratios(ratio_key, belief, design, lambda key, theta: outcome)
        thetas, log_weights = belief.thetas, normalised(belief.log_weights + ratios)

        def resampled() -> Belief:
            """Draws from a kernel density whose width grows with the gaps between particles."""
            extent = jnp.ptp(thetas, 1, keepdims=True)
            gaps = jnp.linalg.norm(
                (thetas[:, :, None] - thetas[:, None]) / extent[..., None], axis=0
            )
            gap = jnp.median(jnp.where(gaps > 0, gaps, jnp.inf).min(1))
            centres = thetas[:, systematic(pick_key, log_weights, self.particles)]
            moved = self._ranges.near(move_key, centres, extent * jnp.sqrt(gap))[0]
            return Belief(moved, normalised(jnp.zeros_like(log_weights)))

        worn = 1 / jnp.exp(2 * log_weights).sum() < self.particles / 2
        return lax.cond(worn, resampled, lambda: Belief(thetas, log_weights))

    def choose(self, key: Array, belief: Belief, past: Past) -> tuple[Belief, Array]:
        space, scales = self.space, self.model.survey.scales
        reach = (scales.coordinates(side * _REACH) for side in (-1, 1))
        low, high = (np.where(space.bounded, *ends) for ends in zip(space.span, reach, strict=True))

        def design(place: Array) -> Array:
            return space.design(low + (high - low) * place, jnp.zeros(0))

        def gain(key: Array, place: Array) -> Array:
            own = design(place)
            ratios = self._log_ratios(
                key, belief, own, lambda key, theta: self.model.likelihood.draw(key, theta, own)
            )
            return softmax(belief.log_weights) @ ratios

        return belief, design(maximise(key, gain, space.dimensions, self.evaluations))

    def _log_ratios(
        self, key: Array, belief: Belief, design: Array, outcome: Callable[[Array, Array], Array]
    ) -> Array:
        """Each particle's estimate of log p(y | θ) / p(y), at the outcome that it is handed."""
        count, (pick_key, pool_key, own_key) = self.simulations, random.split(key, 3)
        draw = jax.vmap(self.model.likelihood.draw, (0, 1, None), 1)
        sources = belief.thetas[:, systematic(pick_key, belief.log_weights, count)]
        pool = draw(random.split(pool_key, count), sources, design)
        least = 0.1 * self.model.survey.trials.outcomes.std(0)[:, None] + 1e-9
        centre, spread = pool.mean(1, keepdims=True), pool.std(1, keepdims=True) + least

        def features(outcomes: Array) -> Array:
            scores = (outcomes - centre) / spread
            return jnp.vstack([jnp.ones_like(scores[:1]), scores, scores**2, scores**3])

        def log_ratio(inputs: Any) -> Array:
            keys, theta = inputs
            own = draw(random.split(keys[0], count), jnp.repeat(theta[:, None], count, 1), design)
            slopes = _classifier(features(own), features(pool))
            return slopes @ features(outcome(keys[1], theta)[:, None])[:, 0]

        ratios = lax.map(log_ratio, (random.split(own_key, (self.particles, 2)), belief.thetas.T))
        return jnp.where(jnp.isfinite(ratios), ratios, 0)


def _classifier(ones: Array, zeros: Array) -> Array:
    """A ridge logistic regression by Newton's method, on features of shape (features, count)."""
    features, labels = jnp.hstack([ones, zeros]), jnp.repeat(jnp.array([1, 0]), ones.shape[1])

    def step(_: Array, slopes: Array) -> Array:
        chances = sigmoid(slopes @ features)
        uphill = features @ (labels - chances) - _RIDGE * slopes
        curvature = (features * (chances * (1 - chances))[None, :]) @ features.T
        return slopes + jnp.linalg.solve(curvature + _RIDGE * jnp.eye(len(slopes)), uphill)

    return lax.fori_loop(0, _NEWTON_STEPS, step, jnp.zeros(len(features)))
