"""Reading logs and tables into groups of trials. Nothing here is compiled."""

from pathlib import Path

import pandas as pd
import pytest

import lindley
from lindley import limits
from lindley.live.outcomes import OutcomeSpace
from lindley.live.random_policy import RandomPolicy
from lindley.live.space import DesignSpace
from lindley.recorded.groups import read_groups
from lindley.recorded.recording import Reading

SPACE = DesignSpace({"amount": lindley.Real(0, 2000), "side": lindley.Choice(["left", "right"])})
YES_NO = OutcomeSpace((), 0, 1, discrete=True)
CLEAN = "participant,amount,side,outcome\n007,12.5,left,1\nNA,1250,right,0\n007,-3,right,0\n"


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*texts, **settings):
    """Each group's labels and trials, from files called a.csv, b.csv and so on."""
    paths = [Path(f"{name}.csv") for name in "abc"[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return trials(read_groups(paths, Reading(SPACE, YES_NO, **settings)))


def trials(groups):
    return {
        tuple(labels.values()): [(*row.design.values(), row.outcome) for row in rows]
        for labels, rows in groups
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CLEAN.replace("1250", '"1,250"').replace("-", "−"),
        "\ufeff" + CLEAN.replace("\n", ",\r\n"),
        CLEAN.upper().replace(",", " , "),
        'Study 2; "pilot",,\n\n' + CLEAN.replace("\n", "\n,,,\n\n") + "End of the export\n",
        CLEAN.replace("NA,", CLEAN.split("007")[0] + "NA,"),
        CLEAN.replace(",1\n", ",True\n").replace(",0\n", ",no\n"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read(text) == {
        ("007",): [(12.5, "left", 1), (-3, "right", 0)],
        ("NA",): [(1250, "right", 0)],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + CLEAN.replace("1250", "12x"), "a.csv, row 5, column 'amount': it holds"),
        (CLEAN.replace("1250", "1e999"), "row 3, column 'amount'"),
        (CLEAN.replace("left,1", "left,2"), "row 2, column 'outcome': .* must be 0 or 1"),
        (CLEAN.replace("left,1", "left,"), "row 2, column 'outcome': it is empty.*--skip-missing"),
        (CLEAN.replace("left", "up"), "row 2, column 'side': .*'left', 'right'"),
        (CLEAN.replace("NA,", ","), "row 3, column 'participant': it is empty"),
        (CLEAN.replace("12.5", "12,5"), "row 2: it has more cells than the header"),
        (CLEAN.replace("1250", "1,2,5,0"), "row 3: it has more cells than the header"),
        (CLEAN.replace("1250", '"1250'), "row 3: a quote is never closed"),
        (CLEAN.replace("12.5", '"1,125"'), "row 2, .* may be 1125 or 1.125.*--decimal"),
        (CLEAN.replace(",", ";").replace("12.5", "1.125"), "row 2, .*--decimal"),
        (CLEAN.replace("1250", '"1,5"'), "column 'amount': it holds"),
        (CLEAN.replace("amount", "amounts"), "Did you mean 'amounts'.*--column amount="),
        (CLEAN.replace("participant", "outcome"), "2 columns called 'outcome'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.split("007")[0], "no trials"),
        ("\n", "a.csv is empty"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(lindley.DataError, match=message):
        read(text)


def test_a_missing_oversized_or_doubled_file_is_refused(monkeypatch):
    reading = Reading(SPACE, YES_NO)
    with pytest.raises(lindley.DataError, match=r"Cannot read a\.csv"):
        read_groups(["a.csv"], reading)
    with pytest.raises(lindley.DataError, match="given twice"):
        read_groups(["a.csv", "./a.csv"], reading)
    monkeypatch.setattr(limits, "TABLE_BYTES", 20)
    with pytest.raises(lindley.DataError, match="passes the limit"):
        read(CLEAN)


def test_settings_settle_what_a_table_leaves_open():
    foreign = "who;sum;side;key\n1;1,125;left;1\n1;2;left;n/a\n"
    columns = {"participant": "who", "amount": "sum", "outcome": "key"}
    found = read(foreign, columns=columns, decimal=",", skip_missing=True)
    assert found == {("1",): [(1.125, "left", 1)]}
    with pytest.raises(lindley.SettingError, match="The model's name comes first"):
        read(foreign, columns={"sum": "amount"})


def test_people_are_never_pooled_by_accident():
    both = "participant,condition,amount,side,outcome\n1,x,1,left,1\n1,y,1,left,1\n2,x,1,left,0\n"
    assert list(read(both)) == [("1", "x"), ("1", "y"), ("2", "x")]
    assert list(read(CLEAN, CLEAN))[::2] == [("a.csv", "007"), ("b.csv", "007")]
    assert len(read(CLEAN, CLEAN, by=("participant",))["007",]) == 4
    with pytest.raises(lindley.DataError, match=r"row 2 and a\.csv, row 4 may be of different"):
        read(both, by=("condition",))
    assert list(read(both, by=("condition",), pool=True)) == [("x",), ("y",)]
    animals = "rat,amount,side,outcome\n" + "a,1,left,1\nb,1,left,0\n" * 2
    with pytest.raises(lindley.DataError, match="--column participant=rat"):
        read(animals)
    assert list(read(animals, animals, by=("rat",))) == [("a",), ("b",)]
    with pytest.warns(UserWarning, match="'007' in a.csv, row 2 and '7' in a.csv, row 3"):
        assert len(read(CLEAN.replace("NA", "7"))) == 2


@pytest.mark.parametrize("participant", ["=1+1", None])
def test_a_sessions_log_and_tables_give_the_trials_that_count(participant):
    space = DesignSpace(
        {
            "position": lindley.Real(shape=(2, 2)),
            "question": lindley.Items([{"now": 1 / 3, "text": "a"}, {"now": 2, "text": "b"}]),
            "pair": lindley.Items([[1, 2], [2, 1]]),
            "condition": lindley.Choice(["-", "+"]),
            "count": lindley.Integer(0, 9),
        }
    )
    outcomes = OutcomeSpace((2,))
    policies = dict.fromkeys(["x", "y"], RandomPolicy(space, outcomes, 4))
    with lindley.Session(policies, log="p.log", participant=participant, seed=0) as session:
        for step in range(7):
            session.ask()
            session.discard() if step == 2 else session.tell([step / 7, -1e-9])
        session.undo()
        session.save_csv("p.csv", everything=True)
    for source in ("p.log", "p.csv", session.table(everything=True)):
        groups = read_groups([source], Reading(space, outcomes))
        assert len(groups) == 2
        for labels, rows in groups:
            history = session.conditions[labels["condition"]]
            assert labels.get("participant") == participant
            assert [row.design for row in rows] == history.designs
            assert [row.outcome for row in rows] == history.outcomes
    with pytest.raises(lindley.DataError, match=r"p\.log, line 2: the trial has no 'amount'"):
        read_groups(["p.log"], Reading(SPACE, YES_NO))


@pytest.mark.parametrize("source", ["p.log", "p.csv"])
def test_a_condition_among_the_extra_columns_is_not_pooled_in_silence(source):
    with lindley.Session(RandomPolicy(SPACE, YES_NO, 2), log="p.log") as session:
        for condition in ("easy", "hard"):
            session.ask()
            session.tell(1, extra={"condition": condition})
        session.save_csv("p.csv")
    with pytest.warns(UserWarning, match=r"--column condition=extra\.condition"):
        read_groups([source], Reading(SPACE, YES_NO, by=("condition",)))
    groups = read_groups([source], Reading(SPACE, YES_NO, {"condition": "extra.condition"}))
    assert list(trials(groups)) == [("easy",), ("hard",)]


def test_a_data_frames_named_index_counts_as_a_column():
    frame = pd.DataFrame({"participant": [3], "amount": 1e-7, "side": "left", "outcome": True})
    groups = read_groups([frame.set_index("participant")], Reading(SPACE, YES_NO))
    assert trials(groups) == {("3",): [(1e-7, "left", 1)]}
