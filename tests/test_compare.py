"""Comparisons against closed forms, the questionnaires, and what the plots draw."""

import re

import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import assert_within, linear, linear_information, listed, play
from matplotlib.figure import Figure

import lindley
from lindley import plots
from lindley.compute.posterior import Posterior

GOOD, POOR = [[1, 1], [1, -1], [1, 1]], [[0.3, 0], [0.3, 0], [0, 0.3]]
HOSTILE = "<script>$\\x$</script>"
ROLLOUTS = 256


@pytest.fixture(scope="module")
def policies():
    return {HOSTILE: listed(linear(), POOR), "good": listed(linear(), GOOD)}


@pytest.fixture(scope="module")
def comparison(policies):
    both = {**policies, "twin": policies[HOSTILE]}
    return lindley.compare(both, linear(), baselines=False, rollouts=ROLLOUTS)


def test_information_errors_and_coverage_meet_the_closed_forms(comparison):
    result = comparison.results["good"]
    for length, gains, errors in zip(result.lengths, result.gains, result.errors, strict=True):
        designs = np.array(GOOD[:length])
        error = gains[0].std() / ROLLOUTS**0.5
        assert_within(gains[0].mean(), linear_information(designs, 1.0), error)
        spreads = np.diag(np.linalg.inv(np.eye(2) + designs.T @ designs)) ** 0.5
        np.testing.assert_allclose(errors, spreads, rtol=4 / (2 * ROLLOUTS) ** 0.5)
    for coverage in comparison.estimates["90% coverage"]:
        assert_within(coverage, 0.9, (0.09 / ROLLOUTS) ** 0.5)


def test_it_says_plainly_when_a_rival_is_better(comparison):
    assert comparison.verdicts[0].startswith(f"good is better than {HOSTILE}")
    assert "cannot be told apart" in comparison.verdicts[1]
    assert comparison.notes == ["good: 83% of 'x' is 1: that high bound is limiting."]
    needed = linear_information(POOR, 1.0) / linear_information(GOOD[:1], 1.0)
    assert comparison.table["trials saved"].tolist() == pytest.approx([0, needed - 3, 0], abs=0.2)


def test_another_true_prior_spoils_the_intervals(policies):
    truth = linear().replace(prior={**linear().prior, "first": dist.Normal(3.0, 1.0)})
    found = lindley.compare(policies[HOSTILE], linear(), baselines=False, truth=truth, rollouts=64)
    first, rest = found.estimates["90% coverage"]
    assert first < 0.4 < 0.75 < rest
    with pytest.raises(lindley.SettingError, match="horizons are"):
        lindley.compare({**policies, "short": listed(linear(), GOOD[:2])}, linear())
    with pytest.raises(lindley.SettingError, match="true model's parameters"):
        lindley.compare(policies, linear(), truth=linear(4, 0.003))


def test_the_report_stands_alone_and_names_stay_text(comparison, tmp_path):
    comparison.save(path := tmp_path / "report.html")
    page = path.read_text("utf-8")
    assert "<script" not in page
    assert "good is better than &lt;script&gt;" in page
    assert re.findall(r'(?:src|href)="(.{15})', page) == ["data:image/png;"] * 2


def test_plots_draw_what_they_are_given(comparison):
    def axes():
        return Figure().add_subplot()

    drawn = plots.information(comparison, axes()).lines[1].get_ydata()
    assert drawn[-1] == comparison.table["lower"]["good"]
    policy = lindley.load("location-finding")
    steps = np.concatenate([line.get_xdata() for line in plots.training(policy, axes()).lines])
    assert steps.tolist() == [point["steps"] for point in policy.record["curve"]]
    designs = play(policy, outcomes := np.linspace(0, 3, 8))
    (dots,) = plots.designs(designs, outcomes, axes=axes()).collections
    assert dots.get_offsets().tolist() == [design["position"] for design in designs]
    fit = Posterior({"kind": np.array([0, 1, 1, 1])}, 0.0, 0.0)
    assert [bar.get_height() for bar in plots.posterior(fit, axes=axes()).patches] == [0.25, 0.75]
    with pytest.raises(lindley.SettingError, match=r"names are \['kind'\]"):
        plots.posterior(fit, "sort")
    estimate = lindley.Session(policy).estimate()
    assert repr(estimate).startswith("sources[0,0]: ")
    with pytest.raises(lindley.SettingError, match=r"Use lindley\.posterior"):
        plots.posterior(estimate)
