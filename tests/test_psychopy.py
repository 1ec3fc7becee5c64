"""The staircase handler, inside the real PsychoPy's `ExperimentHandler`."""

import csv
import pickle
import subprocess
import sys

import pytest
from live_helpers import Averager, chance

import lindley
from lindley.live import log
from lindley.psychopy import Staircase


@pytest.fixture
def experiment(psychopy_data, tmp_path):
    handler = psychopy_data.ExperimentHandler(dataFileName=str(tmp_path / "data"), autoLog=False)
    yield handler
    handler.abort()


def saved(experiment):
    """The rows of the CSV file that PsychoPy saves, and the loop in its pickle."""
    pickled, table = experiment.save()
    with open(table, encoding="utf-8-sig") as rows, open(pickled, "rb") as file:  # noqa: PTH123
        copy = pickle.load(file)
        copy.abort()
        return list(csv.DictReader(rows)), copy.loops[0]


def column(rows, name):
    return [float(row[name]) if row[name] else None for row in rows]


def test_builders_loop_saves_what_was_shown(experiment, tmp_path):
    stairs = Staircase(Averager(), name="stairs", nTrials=3, log=tmp_path / "log")
    experiment.addLoop(stairs)
    for level in stairs:
        assert stairs.intensities[-1] == level
        stairs.addOtherData("before", stairs.thisTrialN)
        stairs.addResponse(4.0, round(level))
        if stairs.thisTrialN == 1:
            stairs.addOtherData("rt", 0.5)
        experiment.nextEntry()
    assert stairs.finished and experiment.loopsUnfinished == []
    assert stairs.paramEstimate == {"mu": 3.0}
    rows, loop = saved(experiment)
    assert column(rows, "stairs.thisTrialN") == column(rows, "before") == [0, 1, 2]
    assert column(rows, "stairs.intensity") == column(rows, "x") == loop.intensities == [0, 2, 3]
    assert column(rows, "stairs.response") == loop.data == [4, 4, 4]
    assert column(rows, "rt") == loop.otherData["rt"] == [None, 0.5, None]
    trials = log.read(tmp_path / "log").trials
    assert (trials[1].extra, trials[2].proposed) == ({"before": 1, "rt": 0.5}, {"x": 8 / 3})


def test_three_conditions_give_fifteen_aligned_rows(experiment):
    conditions = [{"label": label, "sf": sf} for label, sf in [("a", 1), ("b", 2), ("c", 4)]]
    stairs = Staircase(Averager(), name="s", nTrials=5, conditions=conditions, seed=0)
    experiment.addLoop(stairs)
    for level, condition in stairs:
        stairs.addResponse(6 * condition["sf"], level)
        experiment.nextEntry()
    rows, loop = saved(experiment)
    assert len(rows) == 15 and [row["s.label"] for row in rows] == loop.labels
    for condition in conditions:
        own, mu = [row for row in rows if row["s.label"] == condition["label"]], 6 * condition["sf"]
        assert column(own, "s.response") == [6 * sf for sf in column(own, "s.sf")] == [mu] * 5
        assert column(own, "s.intensity") == [mu * n / (n + 1) for n in range(5)]
    assert stairs.paramEstimate == {"a": {"mu": 5}, "b": {"mu": 10}, "c": {"mu": 20}}


def test_a_void_trial_has_a_row_with_no_response_and_several_fields_have_columns(experiment):
    stairs = Staircase(lindley.load("discounting"), name="s", nTrials=2)
    experiment.addLoop(stairs)
    first = stairs.next()
    stairs.discard()
    experiment.nextEntry()
    for design in stairs:
        stairs.addResponse(True, design)
        experiment.nextEntry()
    rows, _ = saved(experiment)
    assert column(rows, "s.response") == [None, 1, 1]
    assert column(rows, "amount")[:2] == [first["amount"]] * 2


def test_a_loop_resumes_and_needs_no_experiment(tmp_path):
    stairs = Staircase(chance(), log=tmp_path / "log")
    stairs.addResponse(1, next(stairs))
    with pytest.raises(lindley.SessionError, match="No level is waiting"):
        stairs.addResponse(1, -3)
    level = next(stairs)
    with pytest.raises(lindley.SessionError, match="discard"):
        stairs.addResponse(None, level)
    assert next(stairs) == level
    stairs = Staircase(chance(), log=tmp_path / "log")
    assert (next(stairs), stairs.thisTrialN, stairs.data) == (level, 1, [1])


def test_a_script_can_end_the_loop_early(tmp_path):
    stairs = Staircase(chance(), log=tmp_path / "log")
    stairs.addResponse(1, next(stairs))
    for _ in stairs:
        stairs.addOtherData("key", "escape")
        stairs.finished = True
    rows = [(row.status, row.extra) for row in log.read(tmp_path / "log").rows]
    assert rows == [("counted", {}), ("discarded", {"key": "escape"})]
    assert (list(stairs), len(stairs.intensities)) == ([], 1)


@pytest.mark.parametrize("conditions", [[], [{"sf": 1}], [{"label": "a"}] * 2])
def test_each_condition_needs_its_own_label(conditions):
    with pytest.raises(lindley.SessionError, match="'label' of its own"):
        Staircase(chance(), conditions=conditions)


def test_the_handler_imports_neither_psychopy_nor_pandas_nor_jax():
    script = (
        "import sys, lindley.psychopy; assert not {'psychopy', 'pandas', 'jax'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
