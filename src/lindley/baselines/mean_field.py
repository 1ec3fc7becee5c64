"""The variational baseline of Foster et al. (2021): greedy design under a mean-field posterior."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax, random

from lindley import limits
from lindley.baselines.ranges import Ranges, require_plain
from lindley.compute.gain import expected_gain
from lindley.compute.model import Model, require_model
from lindley.compute.online import Online, Past

_INFERENCE_RATE, _MOMENTUM = 1e-3, 0.1
_DECAY, _DECAY_STEPS = 0.9, 1000
_FIRST_SCALE = 0.1  # of a fit, in prior sds
_FIRST_DRAWS = 15  # from the prior: a fit starts at their median, which breaks any symmetry


class Variational(Online):
    """Each trial fits independent truncated normals, then climbs the expected gain under them.

    Both are done afresh, by stochastic gradient ascent, and the design's starts in the middle of
    the informative ones. The defaults are the paper's, and take seconds for each trial.

    Args:
        steps: The length of each ascent.
        samples: The thetas, and the outcomes, behind each slope of the gain.
        rate: The learning rate for the design.
    """

    light = True

    def __init__(
        self,
        model: Model,
        trials: int | None = None,
        *,
        steps: int = 5000,
        samples: int = 500,
        rate: float = 1e-3,
        seed: int = 0,
    ) -> None:
        self.steps = limits.whole("steps", steps, limits.STEPS)
        self.samples = limits.whole("samples", samples, limits.ONLINE_SAMPLES, least=2)
        self.rate = limits.positive("rate", rate)
        require_plain(require_model(model), "The variational baseline")
        self._ranges = Ranges(model, "The variational baseline")
        super().__init__(model, trials, seed)

    def first_belief(self, key: Array) -> tuple[Array, Array]:
        """The centres and scales, of shape (width, 1)."""
        return self.model.survey.trials.thetas.mean(0)[:, None], self._ranges.spread

    def believe(self, key: Array, belief: Any, past: Past) -> tuple[Array, Array]:
        ranges, (start_key, step_key) = self._ranges, random.split(key)
        draws = random.choice(start_key, self.model.survey.trials.thetas, (_FIRST_DRAWS,))
        start = jnp.median(draws, 0)[:, None]

        def normals(fit: Array) -> tuple[Array, Array]:
            centres = jnp.clip(start + ranges.spread * fit[0], ranges.low, ranges.high)
            return centres, ranges.spread * _FIRST_SCALE * jnp.exp(fit[1])

        def elbo(fit: Array, key: Array) -> Array:
            theta, log_density = ranges.near(key, *normals(fit))
            terms = self.model.likelihood(theta, past.designs.T, past.outcomes.T)
            return (past.seen * terms).sum() + (ranges.log_density(theta) - log_density).sum()

        return normals(self._climb(step_key, elbo, jnp.zeros((2, *start.shape)), _INFERENCE_RATE))

    def choose(self, key: Array, belief: Any, past: Past) -> tuple[Any, Array]:
        model, space, scales = self.model, self.space, self.model.survey.scales
        centres = jnp.repeat(belief[0], self.samples, 1)
        outcomes = model.traits.outcomes_or(self.samples)
        even = jnp.full(self.samples, -np.log(self.samples))

        def design(point: Array) -> Array:
            return space.design(scales.coordinates(point), jnp.zeros(0))

        def gain(point: Array, key: Array) -> Array:
            theta_key, outcome_key = random.split(key)
            thetas = self._ranges.near(theta_key, centres, belief[1])[0]
            return expected_gain(
                model.likelihood, outcomes, outcome_key, thetas, even, design(point)
            )

        return belief, design(self._climb(key, gain, jnp.zeros(space.dimensions), self.rate))

    def _climb(
        self, key: Array, objective: Callable[[Array, Array], Array], start: Array, rate: float
    ) -> Array:
        rates = optax.exponential_decay(rate, _DECAY_STEPS, _DECAY, staircase=True)
        optimiser = optax.chain(optax.zero_nans(), optax.sgd(rates, _MOMENTUM), optax.clip(0.5))

        def step(carry: Any, key: Array) -> Any:
            place, state = carry
            move, state = optimiser.update(-jax.grad(objective)(place, key), state)
            return (place + move, state), None

        return lax.scan(step, (start, optimiser.init(start)), random.split(key, self.steps))[0][0]
