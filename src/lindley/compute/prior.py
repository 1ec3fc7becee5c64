"""A prior, recast over *latents*: unconstrained real vectors of about unit scale.

Samplers move latents, so they need not know about constraints, shapes or discrete parameters.
"""

import math
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, random
from numpyro.distributions.transforms import biject_to
from scipy.special import ndtri

from lindley import limits
from lindley.compute.batching import broadcast
from lindley.compute.distributions import RULED_OUT, bounds, shape_of, unwrap
from lindley.compute.scalarise import scalarise
from lindley.errors import ModelError

BLOCK = 4096
"""Draws come in blocks of one size, so that a prior's samplers are compiled once."""

_MOST_VALUES = 100_000


class Prior:
    """Independent named parameters. A theta is their values, flattened into one vector."""

    def __init__(self, distributions: Mapping[str, Any]) -> None:
        if not isinstance(distributions, Mapping) or not distributions:
            raise ModelError(
                "prior must be a dict of NumPyro distributions, such as "
                f"{{'slope': dist.Normal(0, 1)}}, not {distributions!r:.80}."
            )
        for name, distribution in distributions.items():
            if not isinstance(name, str) or not isinstance(distribution, dist.Distribution):
                raise ModelError(
                    f"The prior of {name!r} must be a NumPyro distribution, such as "
                    f"dist.Normal(0, 1), not {distribution!r:.80}. Constants belong in outcome()."
                )
        size = sum(math.prod(shape_of(d)) for d in distributions.values())
        if size > limits.PARAMETERS:
            raise ModelError(f"The prior holds {size:,} numbers; the limit is {limits.PARAMETERS}.")
        self._parameters = {name: _parameter(name, d) for name, d in distributions.items()}
        self.names = [name for name, p in self._parameters.items() for _ in range(p.size)]
        """The parameter behind each element of a latent."""
        self.shapes = {name: p.shape for name, p in self._parameters.items()}
        self.size, self.width = len(self.names), size
        """The lengths of a latent and of a theta."""
        self._unpack_one = scalarise(self._unpack)
        self.compiled_thetas = jax.jit(self.thetas)
        """`thetas`, for use outside a compiled function."""

    def sample(self, key: Array, count: int) -> np.ndarray:
        """Latents of shape (size, count)."""
        blocks = []
        for block in range(-(-count // BLOCK)):
            keys = _block_keys(key, block, len(self._parameters))
            parameters = zip(self._parameters.values(), keys, strict=True)
            blocks.append(np.concatenate([p.sample(own) for p, own in parameters]))
        return np.concatenate(blocks, 1)[:, :count].astype(jnp.result_type(float))

    def unpack(self, latents: Array) -> tuple[Array, Array]:
        """The thetas (width, *batch) and log prior densities (*batch) of latents (size, *batch)."""
        return broadcast(self._unpack_one, latents)

    def thetas(self, latents: Array) -> Array:
        return self.unpack(latents)[0]

    def log_density(self, latents: Array, elements: np.ndarray) -> Array:
        """The log prior density of only the parameters that own some elements of the latents."""
        names = {name for name, chosen in zip(self.names, elements, strict=True) if chosen}
        return broadcast(lambda latent: self._unpack(latent, names)[1], latents)

    def to_model(self, theta: Any) -> dict[str, Array]:
        """One theta as the model's outcome function receives it."""
        values, start = {}, 0
        for name, parameter in self._parameters.items():
            value = theta[start : (start := start + math.prod(parameter.shape))]
            values[name] = value.reshape(parameter.shape).astype(parameter.dtype)
        return values

    def _unpack(self, latent: Array, counted: set[str] | None = None) -> tuple[Array, Array]:
        values, log_density, start = [], jnp.zeros(()), 0
        for name, parameter in self._parameters.items():
            value, own = parameter.unpack(latent[start : (start := start + parameter.size)])
            values.append(jnp.ravel(value).astype(latent.dtype))
            log_density += own if counted is None or name in counted else 0
        return jnp.concatenate(values), jnp.where(jnp.isfinite(log_density), log_density, RULED_OUT)


@jax.jit(static_argnums=2)
def _block_keys(key: Array, block: int, count: int) -> list[Array]:
    return list(random.split(random.fold_in(key, block), count))


def _parameter(name: str, distribution: Any) -> "_Continuous | _Discrete":
    try:
        if isinstance(unwrap(distribution), dist.Delta):
            raise ValueError(_ONE_POINT)
        return (_Discrete if distribution.support.is_discrete else _Continuous)(distribution)
    except (NotImplementedError, ValueError, TypeError) as error:
        cause = str(error) or "it cannot be sampled; choose a proper prior"
        raise ModelError(f"The prior of {name!r} cannot be used: {cause}.") from error


_ONE_POINT = "it allows only one value, so there is nothing to learn. Check its scale or bounds"


class _Continuous:
    """The latent is the unconstrained value, centred and scaled."""

    dtype = float

    def __init__(self, distribution: Any) -> None:
        self.distribution, self.shape = distribution, shape_of(distribution)
        self.transform = biject_to(distribution.support)
        self.free_shape = self.transform.inverse_shape(self.shape)
        self.size = math.prod(self.free_shape)
        self._draw = jax.jit(self._draw_free)
        free = np.asarray(self._draw(random.key(0)), float)
        if np.isnan(free).any():
            raise ValueError("its draws are NaN. Check its arguments")
        low, self.centre, high = np.quantile(free, [0.16, 0.5, 0.84], axis=1)
        self.spread = (high - low) / 2
        if not (self.spread > 1e-7 * np.abs(self.centre)).all():
            fine = "it is too narrow for its size in float32. Make the parameter an offset"
            raise ValueError(fine if self.spread.all() else _ONE_POINT)

    def _draw_free(self, key: Array) -> Array:
        free = self.transform.inv(self.distribution.sample(key, (BLOCK,)))
        return jnp.nan_to_num(free, nan=jnp.nan, posinf=16.0, neginf=-80.0).reshape(BLOCK, -1).T

    def sample(self, key: Array) -> np.ndarray:
        return (np.asarray(self._draw(key)) - self.centre[:, None]) / self.spread[:, None]

    def unpack(self, latent: Array) -> tuple[Array, Array]:
        free = (self.centre + self.spread * latent).reshape(self.free_shape)
        value = self.transform(free)
        stretch = self.transform.log_abs_det_jacobian(free, value).sum() + np.log(self.spread).sum()
        return value, self.distribution.log_prob(value).sum() + stretch


class _Discrete:
    """The latent is a standard normal, cut into intervals that have the values' probabilities."""

    dtype = int

    def __init__(self, distribution: Any) -> None:
        base, self.shape = unwrap(distribution), shape_of(distribution)
        if base.event_shape:
            raise ValueError("a discrete prior must be over single whole numbers")
        self.size = math.prod(self.shape)
        draws = np.asarray(distribution.sample(random.key(0), (BLOCK,)), float)
        if (draws.std(0) == 0).any():
            raise ValueError(_ONE_POINT)
        reach = 4 * np.ptp(draws) + 1000
        least, most = bounds(base)
        self.least = int(max(np.min(least), draws.min() - reach))
        values = np.arange(self.least, int(min(np.max(most), draws.max() + reach)) + 1)
        if len(values) > _MOST_VALUES:
            raise ValueError(f"it has over {_MOST_VALUES:,} values; use a continuous prior")
        grid = np.broadcast_to(
            values.reshape(-1, *[1] * len(self.shape)), (len(values), *self.shape)
        )
        mass = np.exp(np.asarray(jax.jit(base.log_prob)(grid), float)).reshape(len(values), -1)
        cuts = ndtri(np.minimum(np.cumsum(mass / mass.sum(0), 0)[:-1], 1))
        self.cuts = cuts[: np.sum((cuts < 7).any(1))].T

    def sample(self, key: Array) -> np.ndarray:
        return np.asarray(random.normal(key, (self.size, BLOCK)))

    def unpack(self, latent: Array) -> tuple[Array, Array]:
        if self.cuts.shape[1] <= 32:
            passed = (latent[:, None] > self.cuts).sum(1)
        else:
            passed = jax.vmap(jnp.searchsorted)(self.cuts, latent)
        return self.least + passed, -0.5 * (latent**2 + math.log(2 * math.pi)).sum()
