"""The estimators against closed forms, brute force and the theorems of Foster et al. (2021)."""

import itertools
import math

import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import (
    assert_brackets,
    assert_within,
    linear,
    linear_information,
    listed,
    play,
    threshold,
    untrained,
)
from scipy.special import expit
from scipy.stats import bernoulli, norm

import lindley
from lindley.compute.panel import GROUP, standard_error

DESIGNS = [[1, 0.5], [-0.3, 1], [0.8, -0.6]]


@pytest.fixture(scope="module")
def given():
    return listed(linear(), DESIGNS)


@pytest.mark.parametrize(
    ("estimator", "samples"), [("contrastive", 5000), ("annealed", 2048), ("quadrature", 4096)]
)
def test_each_estimator_meets_the_closed_form(given, estimator, samples):
    score = lindley.evaluate(given, linear(), estimator=estimator, samples=samples, rollouts=4096)
    assert_brackets(score, linear_information(DESIGNS, 1.0), 0.02)
    assert score.error < 0.03


def test_the_sequential_bounds_meet_the_closed_form_past_the_contrastive_ceiling():
    model, designs = linear(4, 0.003), np.random.default_rng(0).uniform(-1, 1, (8, 4))
    sizes = {"estimator": "sequential", "samples": 2048, "rollouts": 64}
    score = lindley.evaluate(listed(model, designs), model, **sizes)
    assert_brackets(score, linear_information(designs, 0.003), 0.1)


def test_auto_brackets_more_than_twenty_nats():
    model, designs = linear(4, 0.003), np.random.default_rng(0).uniform(-1, 1, (8, 4))
    truth, policy = linear_information(designs, 0.003), listed(model, designs)
    score = lindley.evaluate(policy, model, rollouts=256)
    assert truth > 20
    assert_brackets(score, truth, 0.3)
    assert (score.estimator, score.notes) == ("annealed", ())
    saturated = lindley.evaluate(policy, model, estimator="contrastive", samples=999, rollouts=64)
    assert saturated.lower == pytest.approx(math.log(1000), abs=1e-3)
    assert "saturated" in str(saturated)
    with pytest.raises(lindley.SettingError, match="too sharp"):
        lindley.evaluate(policy, model, estimator="quadrature", rollouts=64)


@pytest.mark.parametrize(("estimator", "samples"), [("contrastive", 4096), ("annealed", 2048)])
def test_information_on_a_target_meets_the_closed_form(estimator, samples):
    model, designs = linear(2, 0.3, "first"), [[1, 1], [1, 0.6], [0.2, 0.9]]
    policy = listed(model, designs)
    score = lindley.evaluate(policy, model, estimator=estimator, samples=samples, rollouts=4096)
    assert_brackets(score, linear_information(designs, 0.3, slice(1)), 0.05)
    assert score.upper < linear_information(designs, 0.3) - 1


def test_theorems_2_and_4_direction_monotonicity_and_rate(given):
    truth = linear_information(DESIGNS, 1.0)
    scores = [
        lindley.evaluate(given, linear(), estimator="contrastive", samples=size, rollouts=2**14)
        for size in (2, 8, 32, 128, 4096)
    ]
    for coarse, fine in itertools.pairwise(scores):
        assert coarse.lower < fine.lower < truth + 4 * fine.error
        assert coarse.upper > fine.upper > truth - 4 * fine.upper_error
        assert coarse.lower <= math.log(coarse.samples + 1)
    gaps = [score.upper - score.lower for score in scores]
    assert -1.2 < math.log(gaps[4] / gaps[2]) / math.log(4096 / 32) < -0.75


def test_theorem_1_the_total_is_the_sum_of_the_trials_gains():
    """By brute force over all 16 histories of an adaptive policy."""
    policy, grid = untrained(threshold(), 4), norm.ppf((np.arange(4000) + 0.5) / 4000)

    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log1p(-p)

    total = stepwise = 0.0
    for history in itertools.product([0, 1], repeat=4):
        likelihood = np.ones_like(grid)
        for trial, (design, outcome) in enumerate(zip(play(policy, history), history, strict=True)):
            yes, weights = expit(3 * (design["level"] - grid)), likelihood / likelihood.sum()
            gain = entropy(weights @ yes) - weights @ entropy(yes)
            stepwise += likelihood.mean() * gain / 2 ** (4 - trial)
            likelihood = likelihood * (yes if outcome else 1 - yes)
        total += np.mean(likelihood * np.log(likelihood / likelihood.mean()))
    assert total == pytest.approx(stepwise, rel=1e-9)
    for estimator in ("contrastive", "quadrature"):
        score = lindley.evaluate(
            policy, threshold(), estimator=estimator, samples=4096, rollouts=8192
        )
        assert_within(score.lower, total, score.error, 1e-3)


def test_annealing_meets_brute_force_with_constrained_and_discrete_priors():
    def outcome(theta, design):
        return dist.Bernoulli(theta["shares"][theta["kind"]] * design["x"])

    prior = {"shares": dist.Dirichlet(np.array([1.0, 2.0])), "kind": dist.Bernoulli(0.3)}
    model = lindley.Model(prior, {"x": lindley.Real(0, 1)}, outcome)
    share = (np.arange(2000) + 0.5) / 2000
    mass = (0.7 * 2 * (1 - share) + 0.3 * 2 * share) / 2000
    table = dist.Binomial(6, share[:, None]).log_prob(np.arange(7)[None, :])
    truth = np.sum(mass[:, None] * np.exp(table) * (table - np.log(mass @ np.exp(table))))
    policy = listed(model, [[1.0]] * 6)
    score = lindley.evaluate(policy, model, estimator="annealed", samples=1024, rollouts=8192)
    assert_brackets(score, truth, 0.01)


def test_the_standard_error_matches_the_spread_over_seeds(given):
    """With two contrastive samples for a whole group, rollouts are far from independent."""
    scores = [
        lindley.evaluate(
            given, linear(), estimator="contrastive", samples=2, rollouts=1024, seed=seed
        )
        for seed in range(40)
    ]
    for bound, error in (("lower", "error"), ("upper", "upper_error")):
        spread = np.std([getattr(score, bound) for score in scores], ddof=1)
        claimed = np.sqrt(np.mean([getattr(score, error) ** 2 for score in scores]))
        assert 0.65 < spread / claimed < 1.4


def test_the_standard_error_counts_what_a_group_shares():
    generator = np.random.default_rng(0)
    shared = np.repeat(generator.standard_normal(400), GROUP)
    assert standard_error(shared) == pytest.approx(1 / 20, rel=0.15)


def test_a_seed_fixes_the_score_and_a_limiting_bound_is_named():
    policy = listed(linear(), [[1, 1], [1, 0]])
    first, second, other = (
        lindley.evaluate(policy, linear(), rollouts=70, seed=s) for s in (1, 1, 2)
    )
    assert first == second != other
    assert first.gains.shape == (2, 70)
    assert "high bound is limiting" in str(first)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": "nested"}, "estimator must be one of"),
        ({"samples": 100}, "named estimator"),
        ({"rollouts": 10**9}, "rollouts must be"),
        ({"trials": 0}, "trials must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_named(given, settings, message):
    with pytest.raises(lindley.SettingError, match=message):
        lindley.evaluate(given, linear(), **settings)


def test_a_model_with_other_fields_is_refused(given):
    with pytest.raises(lindley.SettingError, match="do not fit this model"):
        lindley.evaluate(given, threshold())
    with pytest.raises(lindley.SettingError, match="wider range"):
        lindley.evaluate(given, linear().replace(design={"x": lindley.Real(0, 1, shape=(2,))}))


def test_the_information_of_single_trials_meets_closed_forms():
    designs = np.array([[1.0, 1.0], [0.3, -0.2], [0.0, 0.0]])
    for noise, targets in ((0.7, None), (0.7, "first"), (0.01, None)):
        chosen = designs if noise > 0.1 and not targets else designs[:1]
        gains = lindley.information(linear(2, noise, targets), [{"x": x} for x in chosen])
        exact = [linear_information([x], noise, slice(1 if targets else 2)) for x in chosen]
        assert gains == pytest.approx(exact, abs=0.045)  # four standard errors
    thresholds = norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    chances = expit(3 * (0.5 - thresholds))
    exact = bernoulli.entropy(chances.mean()) - bernoulli.entropy(chances).mean()
    assert lindley.information(threshold(), [{"level": 0.5}]) == pytest.approx([exact], abs=0.01)
    for bad, cause in (([{"level": 0}, {"level": 9}], "Design 2.*range"), ({}, "list"), ([], "0")):
        with pytest.raises(lindley.SettingError, match=cause):
            lindley.information(threshold(), bad)


def test_the_information_of_a_trial_whose_outcome_is_only_sometimes_sharp():
    def outcome(theta, design):
        return lindley.Clipped(dist.Normal(theta["a"] + design["x"], 1e-3), low=0.0)

    model = lindley.Model({"a": dist.Normal()}, {"x": lindley.Real(-1, 1)}, outcome)
    inside, edge = norm.cdf(-0.5), 0.5 * norm.pdf(0.5)
    exact = inside * np.log(1e3) + edge / 2 - (1 - inside) * np.log(1 - inside)
    assert lindley.information(model, [{"x": -0.5}]) == pytest.approx([exact], abs=0.13)
