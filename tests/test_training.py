"""Short training runs that must reach a known optimum, and the run's handling of trouble."""

from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import linear_information, play, threshold
from jax import random

import lindley
from lindley.compute.training.journal import Journal
from lindley.compute.training.learner import Learner, Position
from lindley.compute.training.methods import Default
from lindley.compute.training.schedule import Run
from lindley.live.network_policy import read_trial


def test_a_seed_fixes_the_policy_and_it_bisects():
    first, second = (
        lindley.train(threshold(), 3, steps=400, seed=3, estimates=False) for _ in range(2)
    )
    for name, array in first.weights.items():
        np.testing.assert_array_equal(array, second.weights[name])
    assert first.record == second.record
    yes, no = ([design["level"] for design in play(first, [y] * 3)] for y in (1, 0))
    assert abs(yes[0]) < 0.3
    assert yes[2] < yes[1] < yes[0] == no[0] < no[1] < no[2]


def test_more_effort_buys_a_larger_network_and_less_effort_no_smaller_one():
    model = lindley.models.location_finding()
    low, usual, high, highest = (Default().at(x).network(model) for x in (0.1, 1, 4, 1000))
    assert low == usual
    assert usual.width < high.width < highest.width <= 3 * usual.width


def test_raw_inputs_are_the_models_own_and_first_weights_have_pytorchs_spread():
    model, method = lindley.models.location_finding(), lindley.Paper(raw=True)
    learner = Learner(model, 30, method)
    point, _, (coarse, fine) = read_trial(
        learner.blank, learner.blank.scales, np.array([0.3, -2.0]), np.array([1.5])
    )
    np.testing.assert_allclose([*point, fine], [0.3, -2.0, 1.0], rtol=1e-5)
    assert 1.2 < coarse < 1.5
    weights = learner.fresh(np.random.default_rng(0)).weights
    for name, inputs in {"encode.0.bias": 4, "encode.1.matrix": 256}.items():
        uniform, error = (3 * inputs) ** -0.5, (2 * weights[name].size) ** -0.5
        assert np.std(weights[name]) == pytest.approx(uniform, rel=4 * error)


@pytest.mark.parametrize("method", ["fixed", lindley.Paper(samples=128, batch=64, rate=3e-3)])
def test_two_projections_end_at_right_angles(method):
    def outcome(theta, design):
        angle = design["angle"]
        return dist.Normal(theta["a"] @ jnp.array([jnp.cos(angle), jnp.sin(angle)]), 0.5)

    model = lindley.Model({"a": dist.Normal(jnp.zeros(2))}, {"angle": lindley.Real(-2, 2)}, outcome)
    designs = play(lindley.train(model, 2, method=method, steps=400, estimates=False), [0.3, -0.2])
    rows = [[np.cos(design["angle"]), np.sin(design["angle"])] for design in designs]
    assert linear_information(rows, 0.5) > 0.97 * linear_information(np.eye(2), 0.5)


def test_fields_with_no_slope_reach_their_optimum_under_a_cap():
    """The gain rises with a product of table lookups, so the best three designs are known."""

    def outcome(theta, design):
        signal = (
            jnp.array([0.5, 1.0, 0.2])[design["side"]] * jnp.array([1, 2, 3, 4, 2, 1])[design["n"]]
        )
        return dist.Normal(theta["a"] * signal, 4.0)

    design = {"n": lindley.Integer(0, 5), "side": lindley.Choice(["up", "down", "left"])}
    model = lindley.Model({"a": dist.Normal()}, design, outcome, max_repeats=2)
    designs = play(lindley.train(model, 3, steps=200, estimates=False), [0.5, -1.0, 2.0])
    assert designs[:2] == [{"n": 3, "side": "down"}] * 2 != designs[1:]


def test_a_fixed_design_shares_its_trials_among_options():
    def outcome(theta, design):
        return dist.Normal(theta["a"][design["part"]], 1.0)

    prior = {"a": dist.Normal(0, jnp.array([1.1, 1, 1]))}
    model = lindley.Model(prior, {"part": lindley.Choice(["x", "y", "z"])}, outcome)
    policy = lindley.train(model, 6, method="fixed", steps=200, estimates=False)
    assert sorted(design["part"] for design in play(policy, [0.0] * 6)) == list("xxyyzz")


def test_nan_too_rare_for_the_check_names_the_theta_and_design():
    def outcome(theta, design):
        return dist.Normal(jnp.sqrt(3.9 - theta["a"]) * design["x"], 1.0)

    model = lindley.Model({"a": dist.Normal()}, {"x": lindley.Real(0, 1)}, outcome)
    with pytest.raises(lindley.TrainingError, match=r"NaN.*theta \(a=(3.9|4).*design \(x="):
        lindley.train(model, 1, method=lindley.Paper(samples=1, batch=4096), steps=200)


def test_a_nan_gradient_is_named():
    def outcome(theta, design):
        return dist.Normal(
            theta["a"] * jnp.where(design["x"] > 9, jnp.sqrt(design["x"] - 9), design["x"]), 1.0
        )

    model = lindley.Model({"a": dist.Normal()}, {"x": lindley.Real(0, 1)}, outcome)
    with pytest.raises(lindley.TrainingError, match=r"gradient was NaN.*jnp\.where"):
        lindley.train(model, 2, method=lindley.Paper(samples=8, batch=8), steps=50)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trials": None}, "how many trials"),
        ({"trials": 10**6}, "trials must be"),
        ({"steps": 2.5}, "steps must be"),
        ({"effort": 0}, "effort must be"),
        ({"effort": 2, "steps": 9}, "not both"),
        ({"method": "best"}, "method must be one of"),
        ({"method": lindley.Paper("pathwise")}, "Use gradient='score'"),
        ({"method": "paper-enumerated", "trials": 30}, r"2\^30 histories.*gradient='score'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(lindley.LindleyError, match=message):
        lindley.train(threshold(), **{"trials": 3, **settings})


class Scripted:
    """A learner whose weights are (start, steps), and whose score follows a script of them."""

    work, method = 1.0, SimpleNamespace(effort=1.0, step_price=1, may_stall=True)

    def __init__(self):
        self.starts, self.rates = 0, []

    def fresh(self, generator):
        self.starts += 1
        return Position((self.starts, 0), None)

    def policy(self, weights):
        return weights

    def steps(self, position, key, rates, fade):
        for rate in rates:
            self.rates.append(rate)
            yield (position := Position((position.weights[0], position.weights[1] + 1), None))


def scripted(script, steps=None, path=None, report=lambda *progress: None, effort=1):

    def validate(weights):
        noise = np.random.default_rng(np.array(weights)).standard_normal(256)
        return np.broadcast_to(script(*weights), 2)[:, None] + 0.1 * noise

    journal = Journal(path, {}, Position((0, 0), None))
    run = Run(Scripted(), validate, steps, random.key(0), report, journal, effort)
    return run, run.finish(np.random.default_rng(0)).position.weights


def test_a_stalled_start_is_replaced():
    run, (start, steps) = scripted(
        lambda start, steps: 1 + (start == 2) * min(steps, 300) / 100, 1000
    )
    assert (start, run.learner.starts) == (2, 2)
    assert steps > 300
    assert run.curve[0]["action"].startswith("stalled")


def test_a_start_that_learns_is_kept():
    run, _ = scripted(lambda start, steps: (steps > 0) * (12 + start))
    assert run.learner.starts == 1


def test_after_a_collapse_the_run_goes_back_and_slows_down():
    run, (_, steps) = scripted(lambda start, steps: steps / 50 if steps < 500 else 3, 2000)
    assert 300 < steps < 500
    assert any("collapsed" in point.get("action", "") for point in run.curve)
    assert max(run.learner.rates[600:]) < 0.7


def test_a_slip_is_taken_back_at_the_same_rate():
    run, (_, steps) = scripted(
        lambda start, steps: min(steps, 300) / 30 - 0.5 * (steps > 500), 2000
    )
    assert 300 <= steps <= 500
    assert "slipped: went back" in [point.get("action") for point in run.curve]
    assert max(run.learner.rates[600:]) == 1


def test_a_start_that_peaks_early_keeps_its_peak():
    assert scripted(lambda _, steps: (steps > 0) * (6 if steps <= 200 else 5))[1] == (1, 200)


def test_a_bracket_that_only_widens_is_no_collapse():
    def script(start, steps):
        return np.array([min(steps, 200) / 25 - steps / 1000, 8 + steps / 500])

    assert scripted(script, 2000)[1] == (1, 2000)


def test_a_collapse_is_taken_back_though_the_upper_bound_stays():
    def script(start, steps):
        return np.array([min(steps, 300) / 15 - 13 * (steps > 500), 20.3])

    assert 300 <= scripted(script, 2000)[1][1] <= 500


def test_a_run_that_is_stopped_anywhere_ends_as_an_unbroken_one(tmp_path):
    """The script has a stall, slips and a collapse."""

    def script(start, steps):
        return (steps > 0) * (start > 1) * (12 + np.sin(steps / 300) - 3 * (2600 < steps < 2900))

    unbroken, weights = scripted(script)
    assert {"slipped: went back", "stalled: started again"} < {
        p.get("action") for p in unbroken.curve
    }
    for stop in range(100, unbroken.taken, 450):

        def interrupt(done, total, note, stop=stop):
            if done == stop:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            scripted(script, path=tmp_path / str(stop), report=interrupt)
        resumed, own = scripted(script, path=tmp_path / str(stop))
        assert (own, resumed.curve) == (weights, unbroken.curve)
        assert len(resumed.learner.rates) < unbroken.taken - stop + 1200


def test_a_run_whose_starts_all_stall_says_so():
    with pytest.warns(UserWarning, match="None of 3 starts"):
        scripted(lambda start, steps: 1.0)


def test_a_run_with_more_to_learn_is_longer_and_steps_are_exact():
    lengths = [scripted(lambda _, steps, top=top: top * (steps > 0))[0].taken for top in (1, 20)]
    assert lengths[1] > 2.5 * lengths[0]
    runs = [scripted(lambda _, steps: 9 * (steps > 0), effort=x)[0].taken for x in (1, 0.25, 4)]
    assert runs == pytest.approx(runs[0] * np.array([1, 0.25, 4]), rel=0.25)
    for steps in (1, 7, 333, 2500):
        assert scripted(lambda _, steps: 1 + steps, steps)[0].taken == steps
