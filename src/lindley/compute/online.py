"""Policies that need no training: they work out each design from the model, as the trials come."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random

from lindley import limits
from lindley.compute.check import require_usable
from lindley.compute.devices import compiled
from lindley.compute.model import Model, require_model
from lindley.live.policy import Policy, State


class Past(NamedTuple):
    """A history with room for every trial. The rows from `count` on are a valid filler."""

    designs: Any  # (trials, size)
    outcomes: Any  # (trials, size)
    count: Any

    @property
    def seen(self) -> Array:
        return jnp.arange(len(self.designs)) < self.count


class Memory(NamedTuple):
    """NumPy arrays in a session, and JAX's in a simulation."""

    past: Past
    belief: Any
    design: Any  # the next


class Online(Policy):
    """Keeps a belief about theta, and searches under it for each design.

    A subclass writes its three steps in JAX. Their keys depend on the seed and the trial alone, so
    the same history gives the same design.
    """

    light = False

    def __init__(self, model: Model, trials: int | None, seed: int) -> None:
        self.trials, self.model = require_model(model).horizon(trials), model
        seed = limits.whole("seed", seed, limits.SEED, least=0)
        require_usable(model)
        self.space, self.outcome_space = model.space, model.traits.outcome_space
        self._prior_key, self._key = random.split(random.fold_in(random.key(seed), 2**31 + 1))
        self._absorb, self._decide = compiled(self._absorbed), compiled(self._decided)
        self._prepared: set[int] = set()

    @abstractmethod
    def first_belief(self, key: Array) -> Any:
        """The belief before any trial."""

    @abstractmethod
    def believe(self, key: Array, belief: Any, past: Past) -> Any:
        """The belief once it has taken in the last trial of the past."""

    @abstractmethod
    def choose(self, key: Array, belief: Any, past: Past) -> tuple[Any, Array]:
        """The belief, with any notes for the next search, and a design that can be shown."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model}, trials={self.trials})"

    def prepare(self, trials: int) -> None:
        if trials not in self._prepared:
            past = self._blank(trials)
            self.observe(self.start(trials), past.designs[0], past.outcomes[0])
            self._prepared.add(trials)

    def first_memory(self, trials: int) -> Memory:
        return Memory(self._blank(trials), *self._opening)

    def suggest(self, state: State, noise: Array) -> tuple[Array, Sequence[Array]]:
        return state.memory.design, self.space.logits_for(state.memory.design)

    def remember(self, state: State, design: Array, outcome: Array) -> Memory:
        def advance(absorb: Callable[..., Any], decide: Callable[..., Any]) -> Memory:
            past, belief = absorb(*state.memory[:2], design, outcome)
            return Memory(past, *decide(past, belief))

        if isinstance(design, jax.core.Tracer):
            return advance(self._absorbed, self._decided)
        return self._now(lambda: advance(self._absorb, self._decide))

    @cached_property
    def _opening(self) -> tuple[Any, Array]:
        blank = self._blank(self.trials)
        return self._now(lambda: self._decide(blank, self.first_belief(self._prior_key)))

    def _now(self, work: Callable[[], Any]) -> Any:
        """The result of some work as NumPy arrays, even while a simulation is being traced."""
        with self.model.precision(), jax.core.eval_context():
            return jax.tree.map(np.asarray, work())

    def _blank(self, trials: int) -> Past:
        filler, kind = self.model.survey.trials, "f8" if self.model.traits.double else "f4"
        rows = (np.tile(x[0], (trials, 1)).astype(kind) for x in (filler.designs, filler.outcomes))
        return Past(next(rows), next(rows), np.int32(0))

    def _absorbed(self, past: Past, belief: Any, design: Array, outcome: Array) -> Any:
        designs, outcomes, count = past
        past = Past(designs.at[count].set(design), outcomes.at[count].set(outcome), count + 1)
        return past, self.believe(random.fold_in(self._key, 2 * count + 1), belief, past)

    def _decided(self, past: Past, belief: Any) -> tuple[Any, Array]:
        belief, design = self.choose(random.fold_in(self._key, 2 * past.count), belief, past)
        return belief, design.astype(past.designs.dtype)
