"""The amortised posterior against closed forms: its estimates, and the bounds that it gives."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import assert_brackets, assert_within, linear, linear_information, listed, untrained
from jax import random
from scipy.stats import norm

import lindley
from lindley.compute.training.estimates import with_estimator

TRIALS = 3


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    """Each number of an outcome measures one kind of parameter, so each posterior is known."""

    def outcome(theta, design):
        measured = [theta["offset"] - 1000, jnp.log(theta["rate"]), theta["kind"]]
        return dist.Normal(jnp.array(measured) * (2 + design["x"]), 1.0)

    prior = {
        "offset": dist.Normal(1000.0, 1.0),
        "rate": dist.LogNormal(0.0, 1.0),
        "kind": dist.Bernoulli(0.3),
        "shares": dist.Dirichlet(np.array([1.0, 3.0])),
    }
    model = lindley.Model(prior, {"x": lindley.Real(-0.5, 0.5)}, outcome)
    path = tmp_path_factory.mktemp("estimates") / "policy.lindley"
    with_estimator(untrained(model, TRIALS), model, random.key(0), 6).save(path)
    return lindley.load(path)


def sessions(policy, count):
    """Finished sessions, with the true offset, and each measurement's sum and precision."""
    generator = np.random.default_rng(0)
    for _ in range(count):
        truth = np.array([*generator.standard_normal(2), generator.random() < 0.3])
        session, total, precision = lindley.Session(policy), np.zeros(3), 0.0
        while not session.done:
            gain = 2 + session.ask()["x"]
            session.tell(outcome := generator.normal(gain * truth))
            total, precision = total + gain * outcome, precision + gain**2
        yield session, 1000 + truth[0], total, precision


def test_estimates_meet_the_closed_forms(policy):
    errors = []
    for session, _, total, precision in sessions(policy, 100):
        estimate, sd = session.estimate(), (1 + precision) ** -0.5
        centres = total * sd**2
        rate = np.exp(centres[1] + sd**2 / 2)
        kind = 1 / (1 + 7 / 3 * np.exp(precision / 2 - total[2]))
        errors.append(
            [
                (estimate.mean["offset"] - 1000 - centres[0]) / sd,
                estimate.sd["offset"] / sd - 1,
                (estimate.interval(0.8)["offset"][1] - 1000 - norm.ppf(0.9, centres[0], sd)) / sd,
                (estimate.mean["rate"] / rate - 1) / sd,
                estimate.mean["kind"] - kind,
                estimate.mean["shares"][0] - 0.25,
            ]
        )
    assert (np.abs(errors).mean(0) < [0.2, 0.15, 0.25, 0.2, 0.04, 0.02]).all()


def test_the_stored_calibration_is_what_sessions_meet(policy):
    ends = [(s.estimate().interval()["offset"], truth) for s, truth, *_ in sessions(policy, 500)]
    covered = np.mean([low < truth < high for (low, high), truth in ends])
    stored = policy.record["calibration"]["coverage"]["90%"]
    assert_within(covered, stored["offset"], (0.09 / 500 + 0.09 / 2048) ** 0.5)
    assert_within(stored["offset"], 0.9, (0.09 / 2048) ** 0.5)
    assert np.shape(stored["shares"]) == (2,)


def test_a_rule_stops_on_the_estimate(policy):
    session = lindley.Session(policy, stop=lindley.Stop({"offset": 0.7}, least_trials=1))
    assert session.estimate().sd["offset"] == pytest.approx(1, 0.15)
    session.tell([0.0, 0.0, 0.0], shown={"x": 0.0})
    assert session.done
    assert "sd of offset is 0." in session.stop_reason


@pytest.mark.usefixtures("unoptimised")
def test_theorem_5_the_adaptive_bounds_bracket_a_target_past_the_contrastive_ceiling(monkeypatch):
    monkeypatch.setattr("lindley.compute.bounds.adaptive._ROUNDS", 2)
    model, designs = linear(2, 0.3, "first"), [[1, 1], [1, 0.6], [0.2, 0.9]]
    adaptive, contrastive = (
        lindley.evaluate(listed(model, designs), model, estimator=name, samples=16, rollouts=1024)
        for name in ("adaptive", "contrastive")
    )
    assert_brackets(adaptive, linear_information(designs, 0.3, slice(1)), 0.05)
    assert contrastive.upper - contrastive.lower > 1


@pytest.mark.parametrize("answer", [0, 1])
def test_someone_who_never_changes_their_answer_gets_no_false_precision(answer):
    session = lindley.Session(lindley.load("discounting"), stop=lindley.Stop({"log_k": 0.2}, 5))
    while not session.done:
        session.ask()
        session.tell(answer)
    assert session.stop_reason is None
    assert abs(session.estimate().mean["log_k"] + 4.25) > 3 * 1.5
