"""Neighbours against a posterior that has a closed form."""

import jax
import numpy as np
import numpyro.distributions as dist
from jax import random

import lindley
from lindley.compute.simulate import Rollouts
from lindley.compute.training.neighbours import neighbours

SIZE, TRIALS, ROLLOUTS, NOISE = 10, 25, 256, 3.0
REGRESSION = lindley.Model(
    {"slopes": dist.Normal(0.0, 1.0).expand((SIZE,))},
    {"x": lindley.Real(-1, 1, shape=(SIZE,))},
    lambda theta, design: dist.Normal(theta["slopes"] @ design["x"], NOISE),
)


def test_neighbours_in_ten_dimensions_are_worth_eight_exact_draws():
    generator = np.random.default_rng(0)
    truth, draws = (generator.standard_normal((SIZE, count), "f4") for count in (ROLLOUTS, 32))
    x = generator.choice(np.float32([-1, 1]), (TRIALS, SIZE))
    y = generator.normal(x @ truth, NOISE).astype("f4")
    rollouts = Rollouts(truth, x[..., None].repeat(ROLLOUTS, 2), y[:, None])
    near = jax.jit(lambda *own: neighbours(REGRESSION, random.key(0), *own, None))(rollouts, draws)
    weights = jax.nn.softmax(near.log_weights + near.log_likelihoods.sum(0))
    precision = np.eye(SIZE) + x.T @ x / NOISE**2
    errors = np.einsum("ibn,bn->ib", near.thetas, weights)
    errors -= np.linalg.solve(precision, x.T @ y / NOISE**2)
    squares = (errors * (precision @ errors)).mean(0)  # 1 / n, for the mean of n exact draws
    assert squares.mean() + 3 * squares.std() / ROLLOUTS**0.5 < 1 / 8
