"""The paper's baselines, against closed forms and published figures."""

import functools

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import assert_within, linear, play, threshold
from scipy.stats import truncnorm

import lindley
from lindley import baselines

pytestmark = pytest.mark.usefixtures("unoptimised")


def response(delay):
    return delay * jnp.exp(1 - delay)


@functools.cache
def tuning():
    """The best delay is 1 under any belief, and the posterior is a truncated normal."""

    def outcome(theta, design):
        return dist.Normal(theta["gain"] * response(design["delay"]), 0.5)

    return lindley.Model({"gain": dist.HalfNormal(1.0)}, {"delay": lindley.Real(0, 5)}, outcome)


def run(policy, outcomes):
    """The designs that a policy shows, and its last belief."""
    state, designs = policy.start(len(outcomes)), []
    for outcome in outcomes:
        designs.append(policy.propose(state, np.zeros(0)))
        state = policy.observe(state, designs[-1], np.array([outcome], "f4"))
    return np.array(designs), state.memory.belief


def untruncated(designs, outcomes):
    signals = np.array(response(designs[:, 0]))
    precision = 1 + signals @ signals / 0.25
    return signals @ outcomes / 0.25 / precision, precision**-0.5


def test_the_variational_fit_and_design_meet_the_closed_forms():
    policy = baselines.variational(tuning(), 2, steps=4000, samples=16, rate=0.01)
    designs, (centre, scale) = run(policy, outcomes := [0.4, 0.7])
    np.testing.assert_allclose(designs, 1, atol=0.15)
    np.testing.assert_allclose(
        [centre.item(), scale.item()], untruncated(designs, outcomes), atol=0.06
    )


def test_seqbed_meets_the_closed_forms_from_simulations_alone():
    policy = baselines.seqbed(tuning(), 2, particles=256, simulations=128, evaluations=10)
    designs, (thetas, log_weights) = run(policy, outcomes := [1.6, 1.2])
    assert (response(designs) > 0.85).all()
    mean, sd = untruncated(designs, outcomes)
    weights, exact = np.exp(log_weights), truncnorm(-mean / sd, np.inf, mean, sd)
    assert_within(thetas[0] @ weights, exact.mean(), sd / 32**0.5)
    assert np.cov(thetas[0], aweights=weights) ** 0.5 == pytest.approx(exact.std(), rel=0.3)


def test_badapted_homes_in_on_a_participant_with_questions_from_its_grid():
    session, rate = lindley.Session(baselines.badapted()), np.exp(-6)
    while not session.done:
        design = session.ask()
        session.tell(100 / (1 + rate * design["delay"]) > design["amount"])
    amounts, delays = np.array([list(design.values()) for design in session.designs]).T
    assert set(amounts) < set(range(1, 100))
    assert 5 < len(set(delays)) <= 28
    assert np.median(np.abs(amounts - 100 / (1 + rate * delays))[10:]) < 3


def test_frye_bisects_at_each_delay_and_kirby_runs_out():
    designs = play(baselines.frye(), [1, 0, 0, 1, 1, 0, 0])
    assert [design["amount"] for design in designs] == [50, 75, 62.5, 56.25, 59.375, 50, 25]
    assert [design["delay"] for design in designs] == [7] * 5 + [30] * 2
    with pytest.raises(lindley.SettingError, match="has 20 items"):
        lindley.Session(baselines.kirby(), trials=21)


def test_kirby_gains_the_published_information():
    model, policy = lindley.models.discounting(), baselines.kirby()
    score = lindley.evaluate(policy, model, estimator="contrastive", samples=5000, rollouts=2048)
    assert_within(score.lower, 1.861, np.hypot(score.error, 0.008))


def test_a_list_of_designs_is_shown_as_given_or_its_fault_is_named():
    designs = [{"level": -1.5}, {"level": 3}]
    assert play(baselines.listed(threshold(), designs), [0, 1]) == designs
    faults = {
        "Design 2, .* nearest that can be shown is {'level': 3.0}": [{"level": 0}, {"level": 4}],
        r"Design 1: .* fields \['level'\]": [{"lvl": 0}],
        "list of dicts": [0.5],
        "number of designs must be": [],
    }
    for message, faulty in faults.items():
        with pytest.raises(lindley.SettingError, match=message):
            baselines.listed(threshold(), faulty)
    capped = threshold().replace(design={"level": lindley.Levels([0, 1, 2])}, max_repeats=1)
    with pytest.raises(lindley.SettingError, match=r"Design 3, .* max_repeats=1"):
        baselines.listed(capped, [{"level": level} for level in (1, 0, 1)])


def test_a_log_does_not_resume_under_another_list(tmp_path):
    first, second = (baselines.listed(threshold(), [{"level": x}] * 2) for x in (0, 1))
    play(first, [1], log=tmp_path / "log")
    with pytest.raises(lindley.LogError, match="policy"):
        lindley.Session(second, log=tmp_path / "log")


def test_a_model_that_a_baseline_cannot_serve_is_named():
    with pytest.raises(lindley.SettingError, match="questions of `discounting`, but the fields"):
        baselines.badapted(threshold(), 3)
    with pytest.raises(lindley.SettingError, match="takes no targets"):
        baselines.seqbed(linear(2, 0.5, "first"), 3)
    with pytest.raises(lindley.SettingError, match="unlike 'gain'"):
        baselines.variational(tuning().replace(prior={"gain": dist.Poisson(2.0)}), 3)
