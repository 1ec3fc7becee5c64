"""The likelihood kernel against plain JAX, and the outcome densities against SciPy."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import assert_within
from jax import random
from scipy import special, stats

import lindley
from lindley.compute.batching import broadcast
from lindley.compute.distributions import draw, log_density
from lindley.compute.scalarise import scalarise

pytestmark = pytest.mark.usefixtures("unoptimised")

TABLE = np.arange(12.0, dtype="f4").reshape(3, 4)
FUNCTIONS = {
    "distances": lambda x: (1 / (0.1 + ((x.reshape(3, 2) - x[:2][None]) ** 2).sum(1))).sum(),
    "products": lambda x: (x[:3] @ TABLE).prod() + jnp.einsum("i,j->ji", x[:2], x[2:])[1, 0],
    "softmax": lambda x: jax.nn.log_softmax(x)[2] + jax.nn.softplus(x).max(),
    "running": lambda x: (jnp.cumsum(x[::-1]) * jnp.pad(x[1::2], (2, 1))).sum(),
    "powers": lambda x: (jnp.abs(x[:3]) ** x[3]).sum() + (-jnp.abs(x[4])) ** 3.0,
    "waves": lambda x: jnp.sin(40 * x[0]) + jnp.cos(x[1:] * 5).sum(),
    "lookup": lambda x: x[jnp.argmax(x[:3])] * jnp.asarray(TABLE)[1, (x[5] > 0).astype(int)],
    "no rule": lambda x: (
        jnp.sort(x)[1] + jnp.linalg.solve(jnp.eye(2) * 9 + x[:4].reshape(2, 2), x[4:])[0]
    ),
    "loop": lambda x: jax.lax.scan(lambda c, v: (0.5 * c + v, None), 0.0, x)[0],
    "choice": lambda x: jnp.where(x > 0, x, jnp.stack([x, x**2]).min(0)).mean(),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_scalarising_keeps_values_and_gradients(name):
    plain, points = FUNCTIONS[name], np.random.default_rng(0).standard_normal((50, 6)).astype("f4")
    ours, theirs = (
        jax.jit(jax.vmap(jax.value_and_grad(f)))(points) for f in (scalarise(plain), plain)
    )
    for left, right in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(left, right, rtol=2e-4, atol=2e-4)


def test_the_kernel_of_a_plain_likelihood_has_no_reduction():
    model = lindley.models.location_finding()
    program = str(
        jax.make_jaxpr(model.likelihood)(jnp.ones((4, 8)), jnp.ones((2, 1)), jnp.ones((1, 1)))
    )
    assert "log" in program
    assert "reduce_sum" not in program


@pytest.mark.parametrize("count", [None, 0, 4, 7])
def test_a_history_sums_its_trials(count):
    generator, model = np.random.default_rng(0), lindley.models.location_finding()
    thetas, designs = generator.normal(size=(4, 5)), generator.normal(size=(9, 2, 1))
    outcomes = generator.normal(size=(9, 1, 1))
    squared = ((thetas.reshape(1, 2, 2, 5) - designs[:, None]) ** 2).sum(2)
    terms = stats.norm.logpdf(outcomes[:, 0], np.log(0.1 + (1 / (1e-4 + squared)).sum(1)), 0.5)
    arrays = map(jnp.asarray, (thetas, designs, outcomes))
    total = jax.jit(model.likelihood.total)(*arrays, count)
    np.testing.assert_allclose(total, terms[:count].sum(0), rtol=1e-4)


def test_batches_broadcast():
    left, right = jnp.arange(6.0).reshape(2, 3, 1), jnp.arange(8.0).reshape(2, 1, 4)
    np.testing.assert_array_equal(broadcast(jnp.multiply, left, right), left * right)


def density(family, value):
    """The log density as the kernel computes it, as a function of one parameter."""
    return scalarise(lambda x: log_density(family(x), jnp.asarray(value, float)))


@pytest.mark.parametrize(
    ("family", "at", "value", "truth"),
    [
        (lambda x: dist.Bernoulli(logits=x), 0.0, 1, special.log_expit),
        (lambda x: dist.Binomial(9, logits=x), 0.0, 2, lambda x: stats.binom.logpmf(2, 9, special.expit(x))),
        (lambda x: dist.Bernoulli(jax.nn.sigmoid(x)), 25.0, 0, lambda x: special.log_expit(-x)),
        (lambda x: dist.Binomial(50, 1 - jnp.exp(-x)), 17.0, 49, lambda x: np.log(50) - x + 49 * np.log1p(-np.exp(-x))),
        (lambda x: dist.Poisson(x), 100_100.0, 100_000, lambda x: stats.poisson.logpmf(100_000, x)),
        (lambda x: dist.Poisson(x), 2.5, 4, lambda x: stats.poisson.logpmf(4, x)),
        (lambda x: dist.TruncatedNormal(x, 1.0, low=0.0), -12.0, 0.1, lambda x: stats.truncnorm.logpdf(0.1, -x, np.inf, x)),
        (lambda x: lindley.Clipped(dist.Normal(x, 1.0), -1, 1), -20.0, 1, lambda x: stats.norm.logsf(1, x)),
        (lambda x: lindley.Clipped(dist.LogNormal(x, 1.0), high=3.0), 0.5, 3, lambda x: stats.norm.logsf(np.log(3), x)),
        (lambda x: dist.OrderedLogistic(x, jnp.array([-1.0, 1.0])), 0.3, 1, lambda x: np.log(special.expit(1 - x) - special.expit(-1 - x))),
        (lambda x: dist.Categorical(logits=jnp.array([0, x, 2 * x])), 0.0, 2, lambda x: 2 * x - special.logsumexp([0, x, 2 * x])),
    ],
)  # fmt: skip
def test_densities_and_slopes_are_right_where_numpyro_slips(family, at, value, truth):
    ours, slope = jax.value_and_grad(density(family, value))(at)
    step = 1e-4 * max(1, abs(at))
    assert ours == pytest.approx(truth(at), rel=2e-4)
    assert slope == pytest.approx((truth(at + step) - truth(at - step)) / (2 * step), rel=2e-3)


@pytest.mark.parametrize("family", [dist.Poisson, lambda x: dist.Binomial(50, 1 - jnp.exp(-x))])
def test_a_rate_of_zero_has_a_finite_slope(family):
    value, slope = jax.value_and_grad(density(family, 0))(0.0)
    assert value == pytest.approx(0, abs=1e-5)
    assert np.isfinite(slope)


@pytest.mark.parametrize(
    ("ours", "truth"),
    [
        (dist.Binomial(50, 0.3), stats.binom(50, 0.3)),
        (dist.Poisson(4.0), stats.poisson(4)),
        (dist.Poisson(19.0), stats.poisson(19)),
        (dist.Poisson(21.0), stats.poisson(21)),
        (dist.Gamma(0.7, 2.0), stats.gamma(0.7, scale=0.5)),
        (dist.Binomial(300, 0.2), stats.binom(300, 0.2)),
        (dist.Poisson(1e5), stats.poisson(1e5)),
        (dist.NegativeBinomial2(6.0, 3.0), stats.nbinom(3, 1 / 3)),
        (dist.TruncatedNormal(-12.0, 1.0, low=0.0), stats.truncnorm(12, np.inf, -12)),
        (dist.TruncatedNormal(0.5, 2.0, low=0.0, high=1.0), stats.truncnorm(-0.25, 0.25, 0.5, 2)),
    ],
)
def test_draws_have_the_right_mean_and_spread(ours, truth):
    keys = jax.random.split(random.key(0), 20_000)
    draws = np.asarray(jax.jit(jax.vmap(lambda key: draw(ours, key)))(keys), float)
    assert_within(draws.mean(), truth.mean(), truth.std() / len(draws) ** 0.5)
    assert draws.std() == pytest.approx(truth.std(), rel=0.04)
