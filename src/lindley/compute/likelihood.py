"""The one likelihood kernel, under training, every bound and every sampler.

Thetas, designs and outcomes are arrays of shape (size, *batch), whose batches broadcast.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from lindley.compute import distributions
from lindley.compute.batching import broadcast
from lindley.compute.scalarise import scalarise

_UNROLLED_OPERATIONS = 160


class Likelihood:
    """A model's outcome function, made fast over arrays.

    Args:
        distribution: Gives one trial's outcome distribution from a theta and a design, as vectors.
    """

    def __init__(self, distribution: Callable[[Array, Array], Any]) -> None:
        self.distribution = distribution
        self._term = scalarise(self._log_density)
        self._carried = scalarise(self._carry)

    def __call__(self, thetas: Array, designs: Array, outcomes: Array) -> Array:
        """The log likelihood of single trials: shape (*batch)."""
        return broadcast(self._term, thetas, designs, outcomes)

    def total(
        self, thetas: Array, designs: Array, outcomes: Array, count: Array | int | None = None
    ) -> Array:
        """The log likelihood of histories, whose designs and outcomes have trials first.

        Several trials go into each pass over the thetas: as many as keep compilation short.

        Args:
            count: How many of the trials to use, if not all. The result then has no gradient.
        """
        operations = self.operations(len(thetas), designs.shape[1], outcomes.shape[1])
        batch = jnp.broadcast_shapes(thetas.shape[1:], designs.shape[2:], outcomes.shape[2:])
        most = max(1, _UNROLLED_OPERATIONS // operations)
        unroll = max(n for n in range(1, most + 1) if len(designs) % n == 0)

        blocks = [x.reshape(-1, unroll, *x.shape[1:]) for x in (designs, outcomes)]

        def fetch(block: Array | int) -> list[Array]:
            return [lax.dynamic_index_in_dim(x, block, keepdims=False) for x in blocks]

        @jax.checkpoint
        def add(block: Array, carry: Any) -> Any:
            # Each block is fetched a pass early: a lookup inside the sum would stop it vectorising.
            total, own = carry
            for i, trial in enumerate(zip(*own, strict=True)):
                term = self(thetas, *trial)
                total += term if count is None else jnp.where(block * unroll + i < count, term, 0)
            return total, fetch(block + 1)

        used = len(designs) if count is None else count
        return lax.fori_loop(0, -(-used // unroll), add, (jnp.zeros(batch), fetch(0)))[0]

    def operations(self, *sizes: int) -> int:
        """The length of the kernel's program, given the sizes of a theta, design and outcome."""
        vectors = [jax.ShapeDtypeStruct((size,), jnp.result_type(float)) for size in sizes]
        return len(self._term.trace(*vectors).jaxpr.eqns)  # type: ignore[attr-defined]

    def draw(self, key: Array, theta: Array, design: Array) -> Array:
        """One outcome of one trial."""
        return distributions.draw(self.distribution(theta, design), key).ravel()

    def carried(self, thetas: Array, designs: Array, outcomes: Array) -> Array:
        """The outcomes, with the slope in the design that each theta's own draw would have."""
        return broadcast(self._carried, thetas, designs, outcomes)

    def _log_density(self, theta: Array, design: Array, outcome: Array) -> Array:
        return self._at(distributions.log_density, theta, design, outcome)

    def _carry(self, theta: Array, design: Array, outcome: Array) -> Array:
        return self._at(distributions.carry, theta, design, outcome).ravel()

    def _at(self, function: Callable[..., Any], theta: Array, design: Array, outcome: Array) -> Any:
        distribution = self.distribution(theta, design)
        return function(distribution, outcome.reshape(distributions.shape_of(distribution)))
