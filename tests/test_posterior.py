"""The posterior against closed forms and quadrature."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import assert_within, linear
from scipy import stats
from scipy.special import logsumexp

import lindley

ERROR = 0.025  # a settled mean's standard error is about this many sds; the evidence's is twice it


def linear_case(trials, truth, seed=0):
    """A history of `linear(2, 0.1)`, and its exact means, sds and log evidence."""
    generator = np.random.default_rng(seed)
    x = generator.uniform(-1.5, 1.5, (trials, 2))  # some beyond the field's range
    y = x @ truth + 0.1 * generator.standard_normal(trials)
    precision = np.eye(2) + x.T @ x / 0.01
    mean = np.linalg.solve(precision, x.T @ y / 0.01)
    log_joint = stats.norm.logpdf(y, x @ mean, 0.1).sum() - mean @ mean / 2
    log_evidence = log_joint - np.linalg.slogdet(precision)[1] / 2
    sd = np.diag(np.linalg.inv(precision)) ** 0.5
    return [{"x": row} for row in x.tolist()], y.tolist(), mean, sd, log_evidence


def assert_matches(fit, name, mean, sd, place=()):
    assert_within(np.asarray(fit.mean[name])[place], mean, ERROR * sd)
    assert_within(np.asarray(fit.sd[name])[place], sd, ERROR * sd)


@pytest.mark.parametrize(
    ("trials", "truth"),
    [(0, [0, 0]), (1, [1, 1]), (33, [12, -8]), (400, [0.3, -1]), (20_000, [2, 0.5])],
)
def test_a_history_of_any_length_meets_the_closed_form(trials, truth):
    designs, outcomes, mean, sd, log_evidence = linear_case(trials, truth)
    fit = lindley.posterior(linear(2, 0.1), designs, outcomes)
    assert_matches(fit, "first", mean[0], sd[0])
    assert_matches(fit, "rest", mean[1], sd[1], 0)
    assert_within(fit.log_evidence, log_evidence, 2 * ERROR)
    for end, z in zip(fit.interval(0.8)["first"], stats.norm.ppf([0.1, 0.9]), strict=True):
        assert_within(end, mean[0] + z * sd[0], 2 * ERROR * sd[0])


def test_another_length_or_sample_size_compiles_nothing():
    compiled = []

    def listen(event, duration, **details):
        compiled.extend([details] * event.endswith("backend_compile_duration"))

    lindley.posterior(linear(2, 0.1), *linear_case(3, [0, 0])[:2])
    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        for trials, draws in ((0, 3000), (1, 2048), (70, 9000), (600, 2048)):
            lindley.posterior(linear(2, 0.1), *linear_case(trials, [0, 0])[:2], draws=draws)
        assert compiled == []
        jax.jit(lambda x: x + 1)(1.0)
        assert len(compiled) == 1
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


def test_a_seed_fixes_the_draws_which_have_each_parameters_shape():
    history = linear_case(5, [1, 2])[:2]
    first, again, other = (lindley.posterior(linear(2, 0.1), *history, seed=s) for s in (1, 1, 2))
    assert (first.draws["rest"] == again.draws["rest"]).all()
    assert first.log_evidence == again.log_evidence != other.log_evidence
    assert {name: x.shape for name, x in first.chains.items()} == {
        "first": (1, 8192),
        "rest": (1, 8192, 1),
    }
    assert type(first.mean["first"]) is float
    assert "rest[0]: " in repr(first)


@functools.cache
def waves():
    """Yes or no, from a wave of unknown frequency or from a step at an unknown place."""

    def outcome(theta, design):
        wave = jnp.sin(design["time"] * theta["rate"]) ** 2
        step = jnp.sign(theta["rate"] - jnp.sqrt(design["time"])) / 2 + 0.5
        lapse = design["lapse"]
        return dist.Bernoulli(lapse + (1 - 2 * lapse) * jnp.where(design["step"], step, wave))

    design = {
        "time": lindley.Real(0, 50),
        "lapse": lindley.Real(0, 0.5),
        "step": lindley.Choice([0, 1]),
    }
    return lindley.Model({"rate": dist.Normal(0.3, 1.0)}, design, outcome)


def trials_of(times, lapse, step):
    return [{"time": time, "lapse": lapse, "step": step} for time in times]


def assert_meets_quadrature(fit, grid, log_likelihood):
    log_joint = stats.norm.logpdf(grid, 0.3) + log_likelihood + np.log(grid[1] - grid[0])
    weights = np.exp(log_joint - logsumexp(log_joint))
    mean = weights @ grid
    assert_matches(fit, "rate", mean, (weights @ (grid - mean) ** 2) ** 0.5)
    assert_within(fit.log_evidence, logsumexp(log_joint), 2 * ERROR)
    ranks = np.interp(np.sort(fit.draws["rate"]), grid, weights.cumsum())
    assert_within(np.abs(ranks - np.linspace(0, 1, len(ranks))).max(), 0, ERROR / 2)


def test_dozens_of_narrow_modes_each_get_their_share():
    grid = np.linspace(-6, 6, 400_001)
    yes = 0.02 + 0.96 * np.sin(30 * grid) ** 2
    fit = lindley.posterior(waves(), trials_of([30] * 200, 0.02, 0), [1] * 60 + [0] * 140)
    assert_meets_quadrature(fit, grid, 60 * np.log(yes) + 140 * np.log1p(-yes))


def test_a_participant_far_beyond_a_plateau_of_lapses_is_found():
    grid = np.linspace(-6, 12, 400_001)
    fit = lindley.posterior(waves(), trials_of([49] * 12, 0.01, 1), [1] * 12)
    assert fit.mean["rate"] > 7
    assert_meets_quadrature(fit, grid, 12 * np.log(np.where(grid > 7, 0.99, 0.01)))


def test_outcomes_that_the_model_rules_out_are_named():
    with pytest.raises(lindley.DataError, match=r"Trial 3: the model rules out the outcome 1 of"):
        lindley.posterior(waves(), trials_of([1, 2, 0, 3], 0, 0), [1, 0, 1, 1])
    with pytest.raises(lindley.DataError, match="Trial 3: the model rules out"):  # only jointly
        lindley.posterior(waves(), trials_of([1, 1, 0.5], 0, 1), [1, 1, 0])
    with pytest.raises(lindley.DataError, match=r"Trial 70: the likelihood is NaN .*'time': -1"):
        lindley.posterior(waves(), trials_of([1] * 69 + [-1], 0.1, 1), [1] * 70)
    with pytest.raises(lindley.DataError, match="Trial 1: the likelihood is too large"):
        lindley.posterior(waves(), trials_of([1], 3, 0), [1])
    designs, outcomes = linear_case(9, [0, 0])[:2]
    with pytest.raises(lindley.DataError, match="Trial 2: the model rules out the outcome 9999"):
        lindley.posterior(linear(2, 0.1), designs, [outcomes[0], 9999, *outcomes[2:]])


@pytest.mark.parametrize(
    ("designs", "outcomes", "message"),
    [
        ([{"x": [0, 0]}], [], "1 designs but 0 outcomes"),
        ({"x": [[0, 0]]}, [1], "designs must be a list"),
        ([[0, 0]], [1], "Trial 1: a design is a dict"),
        ([{"x": [0, 0]}, {"y": [0, 0]}], [1, 1], r"Trial 2: .*\['x'\]"),
        ([{"x": [0, 0]}] * 2, [1, None], "Trial 2: the outcome must be a finite number, not None"),
        ([{"x": [0, 0]}] * 100_001, [1] * 100_001, "limit of 100,000"),
    ],
)
def test_a_malformed_history_is_refused(designs, outcomes, message):
    with pytest.raises(lindley.DataError, match=message):
        lindley.posterior(linear(2, 0.1), designs, outcomes)


def test_discrete_constrained_and_array_parameters_in_float64():
    """Each parameter has its own outcome, so each posterior has a closed form."""

    def outcome(theta, design):
        means = jnp.stack([1e7 + theta["offset"], 1.0 * theta["count"], theta["shares"][0]])
        return dist.Normal(design["gain"] * means, jnp.array([0.01, 1.0, 0.2]))

    prior = {
        "offset": dist.Normal(0.0, 1.0),
        "count": dist.DiscreteUniform(0, 5),
        "shares": dist.Uniform(0.0, jnp.ones(2)),
    }
    model = lindley.Model(prior, {"gain": lindley.Real(1, 2)}, outcome)
    fit = lindley.posterior(model, [{"gain": 1}], [[1e7 + 0.123, 4.4, 0.9]])
    assert model.traits.double
    assert_matches(fit, "offset", 0.123, 0.01)
    mass = stats.norm.pdf(4.4, np.arange(6))
    count = stats.rv_discrete(values=(np.arange(6), mass / mass.sum()))
    assert_matches(fit, "count", count.mean(), count.std())
    assert fit.draws["count"].dtype.kind == "i"
    assert fit.interval()["count"] == count.interval(0.9)
    share = stats.truncnorm(-4.5, 0.5, 0.9, 0.2)
    assert_matches(fit, "shares", share.mean(), share.std(), 0)
    assert_matches(fit, "shares", 0.5, 12**-0.5, 1)
    evidence = stats.norm.pdf(0.123) * mass.mean() * np.ptp(stats.norm.cdf([-4.5, 0.5]))
    assert_within(fit.log_evidence, np.log(evidence), 2 * ERROR)
