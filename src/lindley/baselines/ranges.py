"""A prior as the published baselines see it: over thetas themselves, each number in its range."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import ndtr, ndtri

from lindley.compute.distributions import bounds, shape_of
from lindley.compute.model import Model
from lindley.compute.noise import uniform
from lindley.compute.particles import HOPELESS
from lindley.errors import SettingError

_FAR = 1e6  # prior sds: an open end stands here, so that slopes stay finite


class Ranges:
    """Thetas have shape (width, count). `low`, `high` and `spread` have shape (width, 1)."""

    def __init__(self, model: Model, user: str) -> None:
        for name, prior in model.prior.items():
            if prior.is_discrete or model.latent.names.count(name) < math.prod(shape_of(prior)):
                raise SettingError(
                    f"{user} needs parameters that each lie freely in a range, unlike {name!r}. "
                    "Greedy takes any model."
                )
        self.model, thetas = model, model.survey.trials.thetas
        ends = [
            [np.broadcast_to(end, shape_of(prior)).ravel() for end in bounds(prior)]
            for prior in model.prior.values()
        ]
        centre, self.spread = thetas.mean(0)[:, None], thetas.std(0)[:, None]
        reach = centre - _FAR * self.spread, centre + _FAR * self.spread
        self.low, self.high = np.hstack(ends)[..., None].clip(*reach).astype(thetas.dtype)

    def sample(self, key: Array, count: int) -> Array:
        return self.model.latent.compiled_thetas(self.model.latent.sample(key, count))

    def log_density(self, thetas: Array) -> Array:
        def one(theta: Array) -> Any:
            values = self.model.latent.to_model(theta)
            return sum(own.log_prob(values[name]).sum() for name, own in self.model.prior.items())

        inside = ((thetas >= self.low) & (thetas <= self.high)).all(0)
        return jnp.where(inside, jax.vmap(one, 1)(thetas), HOPELESS)

    def near(self, key: Array, centres: Array, scales: Array) -> tuple[Array, Array]:
        """A draw from each normal, cut off at the ranges, and its log density less a constant."""
        below, above = (ndtr((end - centres) / scales) for end in (self.low, self.high))
        normal = ndtri(
            jnp.clip(below + (above - below) * uniform(key, centres.shape), 1e-7, 1 - 1e-7)
        )
        log_density = -0.5 * normal**2 - jnp.log(scales * (above - below))
        return jnp.clip(centres + scales * normal, self.low, self.high), log_density.sum(0)


def require_plain(model: Model, user: str) -> None:
    """Raise unless every design is a point on a continuum, and every parameter is a target."""
    if model.space.counted or model.nuisances is not None:
        raise SettingError(
            f"{user} takes no targets, and only Real fields with no step. Greedy takes any model."
        )
