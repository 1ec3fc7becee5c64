"""Fit a reader to a policy's rollouts by maximum likelihood, for any form of posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax, random

from lindley.compute.devices import compiled, in_parallel
from lindley.compute.disturbed import DISTURBED, Disturbed
from lindley.compute.model import Model
from lindley.compute.simulate import Rollouts, run_trials, simulate
from lindley.compute.weights import fresh_weights
from lindley.live.network_policy import layout_of, read_trial
from lindley.live.networks.base import Weights
from lindley.live.networks.reader import Reader
from lindley.live.policy import Policy, State
from lindley.live.scales import Scales

CHUNK = 512
"""Rollouts are simulated this many at a time."""

_BATCH = 64
_MOMENTS = 6  # of each history: its end, and others at random
_REUSE = 6  # the passes over each rollout: few, so that the reader cannot learn them by heart
_ROUND = 4  # chunks that are trained on together
_RATE = 1e-2


class Examples(NamedTuple):
    """Histories as a reader sees them, with rollouts first."""

    trials: tuple[Array, Array, Array]  # points, picks and outcomes' features: (trials, size)
    counts: Array  # (moments,): the trials so far. The first is the whole history.
    summaries: Array  # (moments, size): the policy's


@dataclass(frozen=True, eq=False)
class Amortiser:
    """A reader for one policy on one model.

    Args:
        outputs: How many numbers describe a posterior.
        log_density: Takes those numbers and one rollout's truth.
        truths: Turns latents (size, rollouts) into the truths (rollouts, any) that it takes.
        given: Which elements of a latent the reader is told.
    """

    policy: Policy
    model: Model
    scales: Scales
    trials: int
    outputs: int
    log_density: Callable[[Array, Array], Array]
    truths: Callable[[np.ndarray], np.ndarray] = np.transpose
    given: tuple[int, ...] = ()
    reader = Reader()

    def fit(self, key: Array, rounds: int) -> Weights:
        steps = _ROUND * CHUNK * _REUSE // _BATCH
        rate = optax.warmup_cosine_decay_schedule(0, _RATE, steps // 4, rounds * steps)
        optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(rate, b2=0.98))
        generator = np.random.default_rng(np.asarray(random.key_data(key)))
        summary = len(self.policy.summary(self.policy.start(self.trials))) + len(self.given)
        plans = self.reader.blueprint(layout_of(self.policy), summary, self.outputs)
        weights = fresh_weights(plans, self.model.space, generator)
        weights["emit.0.bias"] += 0.3 * generator.standard_normal(self.outputs, "float32")

        @compiled
        def learn(weights: Weights, state: Any, data: Any, batches: Array) -> Any:
            def step(carry: Any, rows: Array) -> Any:
                weights, state = carry
                gradient = jax.grad(self._loss)(weights, *jax.tree.map(lambda x: x[rows], data))
                updates, state = optimiser.update(jax.tree.map(jnp.nan_to_num, gradient), state)
                return (optax.apply_updates(weights, updates), state), None

            return lax.scan(step, (weights, state), batches)[0]

        state = jax.jit(optimiser.init)(weights)
        for number in range(rounds):
            data = self.simulate(random.fold_in(key, number), DISTURBED)
            order = [generator.permutation(_ROUND * CHUNK) for _ in range(_REUSE)]
            weights, state = learn(weights, state, data, np.reshape(order, (steps, _BATCH)))
        return jax.tree.map(np.asarray, weights)

    def simulate(self, key: Array, disturbed: float) -> tuple[Examples, np.ndarray]:
        """A round of fresh examples, and their truths."""
        prior_key, *keys = random.split(key, 1 + _ROUND)
        latents = self.model.latent.sample(prior_key, _ROUND * CHUNK)
        chunks = in_parallel(self._play, keys, np.split(latents, _ROUND, 1), [disturbed] * _ROUND)
        return jax.tree.map(lambda *parts: np.concatenate(parts), *chunks), self.truths(latents)

    def examples(self, key: Array, rollouts: Rollouts) -> Examples:
        policy, trials, scales = self.policy, self.trials, self.scales

        def replay(lots: Array, latent: Array, designs: Array, outcomes: Array) -> Examples:
            def trial(state: State, inputs: Any) -> tuple[State, Any]:
                state = policy.observe(state, *inputs)
                return state, (read_trial(policy, scales, *inputs), policy.summary(state))

            read, summaries = run_trials(policy, trials, trial, (designs, outcomes))
            summaries = jnp.concatenate([policy.summary(policy.start(trials))[None], summaries])
            counts = (lots * (trials + 1)).astype(int).at[0].set(trials)
            given = jnp.tile(latent[np.array(self.given, int)], (_MOMENTS, 1))
            return Examples(read, counts, jnp.hstack([summaries[counts], given], "float32"))

        lots = random.uniform(key, (_MOMENTS, rollouts.latents.shape[1]))
        return jax.vmap(replay, -1)(lots, *rollouts)

    def read(self, weights: Weights, examples: Examples) -> Array:
        """The reader's outputs: shape (rollouts, moments, outputs)."""

        def rollout(trials: Any, counts: Array, summaries: Array) -> Array:
            parts = jax.vmap(partial(self.reader.encode, weights))(*trials)
            seen = (np.arange(self.trials)[None, :] < counts[:, None]).astype("float32")
            read = partial(self.reader.read, weights, trials=self.policy.trials)
            return jax.vmap(read)(summaries, seen @ parts, counts)

        return jax.vmap(rollout)(*examples)

    @cached_property
    def _play(self) -> Callable[..., Examples]:
        def play(key: Array, latents: Array, disturbed: Array) -> Examples:
            play_key, moment_key = random.split(key)
            policy = Disturbed(self.policy, disturbed)
            rollouts = simulate(policy, self.model, self.trials, play_key, latents)
            return self.examples(moment_key, rollouts)

        return compiled(play)

    def _loss(self, weights: Weights, examples: Examples, truths: Array) -> Array:
        log_density = jax.vmap(jax.vmap(self.log_density, (0, None)))
        return -log_density(self.read(weights, examples), truths).mean()
