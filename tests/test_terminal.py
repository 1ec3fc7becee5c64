"""The wording of a trial, and `lindley run`."""

import dataclasses

import pytest
from live_helpers import Averager, chance
from typer.testing import CliRunner

import lindley
from lindley import Choice, Integer, Items, Levels, Real
from lindley.cli import app
from lindley.live import log
from lindley.live.outcomes import OutcomeSpace
from lindley.live.wording import Wording, duration

OFFER = chance(amount=Integer(1, 9999), delay=Levels([1, 90], unit="days"), side=Choice(["l", "r"]))
DESIGN = {"amount": 1249, "delay": 90, "side": "l"}


@pytest.mark.parametrize(
    ("days", "text"),
    [
        *[(1, "1 day"), (2, "2 days"), (7, "1 week"), (14.0, "2 weeks"), (30, "1 month")],
        *[(90, "3 months"), (365, "1 year"), (540, "18 months"), (9125, "25 years")],
        *[(0, "0 days"), (1.5, "1.5 days"), (31, "31 days"), (91, "13 weeks")],
        *[(366, "366 days"), (3000, "3000 days"), (30.01, "30.01 days")],
    ],
)
def test_days_read_naturally_and_are_never_rounded(days, text):
    assert duration(days) == text


def test_templates_and_the_default_wording():
    wording = Wording(OFFER, "{{{side}}} ${amount:,} or {amount:.2f}?", ["Now", "{delay:duration}"])
    assert wording.question(DESIGN) == "{l} $1,249 or 1249.00?"
    assert wording.answers(DESIGN) == {0: "Now", 1: "3 months"}
    assert Wording(OFFER).question(DESIGN) == "amount: 1249, delay: 90 days, side: l"
    assert Wording(OFFER).answers(DESIGN) == {}


def test_a_template_reaches_into_rows_and_arrays_and_their_text_is_not_a_template():
    rows = [{"wait": 14, "gift": "{wait}"}, {"wait": 1, "gift": "tea"}]
    policy = chance(item=Items(rows), at=Real(shape=(2,)))
    wording = Wording(policy, "{gift} in {item.wait:duration} at {at[1]} of {at}")
    design = {"item": rows[0], "at": [1.0, 0.123456789]}
    assert wording.question(design) == "{wait} in 2 weeks at 0.123457 of (1, 0.123457)"


def test_the_design_that_is_recorded_is_the_one_that_is_printed():
    wording = Wording(chance(amount=Real(0, 100), delay=Real(0, 999)), "{amount:.0f}, {delay}")
    design = {"amount": 48.73, "delay": 100 / 3}
    assert wording.question(design) == "49, 33.3333"
    assert wording.shown(design) == {"amount": 49, "delay": 33.3333}


@pytest.mark.parametrize(
    ("question", "answers", "message"),
    [
        ("{amout}", None, "the names are amount, delay, side"),
        ("{amount.real}", None, "the names are"),
        ("{amount!r}", None, "the names are"),
        ("{amount:>999999999}", None, "the styles are"),
        ("{side:duration}", None, "only numbers"),
        ("{amount", None, "write {{"),
        (None, ["Now", "{later}"], "the names are"),
        (None, ["Now"], "one answer for each outcome"),
    ],
)
def test_a_bad_template_is_refused_before_the_first_trial(question, answers, message):
    with pytest.raises(lindley.SettingError, match=message):
        Wording(OFFER, question, answers)


def test_only_days_are_a_duration():
    with pytest.raises(lindley.SettingError, match="unit is 'dB'"):
        Wording(chance(), "{level:duration}")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed, policy=None):
        if policy:
            monkeypatch.setattr(lindley, "load", lambda _: policy)
        result = CliRunner().invoke(app, ["run", *arguments], input=typed, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_a_run_takes_slips_and_resumes_by_the_participants_name(run, tmp_path):
    arguments = "discounting", "--participant", "a/1", "--trials", "3", "--csv", "a.csv"
    first = run(*arguments, typed="u\n1\n2\n\nyes\ns\n1\nu\n0\nq\n")
    assert "no trial to undo" in first and first.count("Type 0 or 1") == 3
    assert "Paused after 2 of 3" in first
    second = run(*arguments, typed="0\nu\n1\n\n")
    assert first.split("[3/3]")[-1].splitlines()[0] == second.split("[3/3]")[1].splitlines()[0]
    assert "Resuming" in second and "Finished after 3 trials" in second
    found = log.read(tmp_path / "discounting-a%2F1.jsonl")
    assert [trial.outcome for trial in found.rows] == [1, None, 1, 0, 0, 1]
    assert [trial.outcome for trial in found.trials] == [1, 0, 1]
    assert len((tmp_path / "a.csv").read_text("utf-8").splitlines()) == 4
    assert "complete already" in run(*arguments, typed="1\n")
    with pytest.raises(lindley.SettingError, match="exists, and is not this session's"):
        run("discounting", "--participant", "b", "--csv", "a.csv", typed="1\n")
    run("discounting", "--participant", "b", typed="1\n")
    with pytest.raises(lindley.SettingError, match="exists, and is not this session's"):
        run("discounting", "--participant", "b", "--csv", "a.csv", typed="1\n")


def test_runs_with_no_name_keep_their_data_apart(run, tmp_path):
    for typed in ("0\n", "1\n"):
        assert "--log discounting-" in run("discounting", typed=typed)
    logs = map(log.read, tmp_path.glob("*.jsonl"))
    assert sorted([trial.outcome for trial in found.trials] for found in logs) == [[0], [1]]


def test_a_policy_file_carries_its_wording(run, tmp_path):
    wording = {"question": "${amount:.0f} today?", "answers": ["Take it", "Wait {delay:.0f} days"]}
    dataclasses.replace(lindley.load("discounting"), record={"wording": wording}).save("p.lindley")
    output = run("p.lindley", "--log", "log", typed="1\n")
    [trial] = log.read(tmp_path / "log").trials
    assert trial.design == {name: round(value) for name, value in trial.proposed.items()}
    page = "${amount:.0f} today?\n  0) Take it\n  1) Wait {delay:.0f} days"
    assert page.format(**trial.design) in output
    assert "] Well?" in run("p.lindley", "--question", "Well?", typed="")


def test_a_run_stops_by_its_rule_and_ends_with_the_estimate(run):
    rule = "--stop-sd", "mu=0.5", "--least-trials", "2"
    output = run("mean", *rule, typed="1\nnan\n2\n5\n", policy=Averager())
    assert "Finished after 3 trials: the sd of mu is 0.5" in output
    assert "mu: 2.00 ± 0.50" in output
    with pytest.raises(lindley.SettingError, match="needs both"):
        run("mean", *rule[:2], typed="")


def test_an_array_outcome_is_typed_with_spaces(run, tmp_path):
    run("pair", "--log", "log", typed="1,5\n1 -2.5\n", policy=chance(1, OutcomeSpace((2,))))
    assert [trial.outcome for trial in log.read(tmp_path / "log").trials] == [[1, -2.5]]
