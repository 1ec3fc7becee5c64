"""What goes on in a real session: void trials, slips, conditions, tables and stopping."""

import csv
import math
from datetime import date

import numpy as np
import pytest
from live_helpers import Averager, answer, chance

import lindley
from lindley import Choice, Items, Real, Session, Stop
from lindley.live.outcomes import OutcomeSpace


@pytest.fixture(params=["trained", "random"])
def policy(request):
    return lindley.load("discounting") if request.param == "trained" else chance()


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("outcome", [None, math.nan])
def test_no_response_points_to_discard(outcome):
    with pytest.raises(lindley.SessionError, match=r"call discard\(\)"):
        answer(Session(chance()), outcome)


def test_a_discarded_trial_changes_nothing_and_comes_again(policy):
    session = answer(Session(policy, seed=1, trials=3), 1)
    design = session.ask()
    session.discard(extra={"why": "blink"})
    assert (session.ask(), session.count) == (design, 1)
    assert answer(session, 0, 1).designs == answer(Session(policy, seed=1), 1, 0, 1).designs
    assert list(session.table(everything=True).status) == ["counted", "discarded", *["counted"] * 2]
    assert list(session.table().trial) == [1, 2, 3]


def test_undo_restores_the_state_even_after_the_end(policy):
    session = answer(Session(policy, seed=1, trials=3), 1, 1, 1)
    session.undo()
    session.undo()
    session.tell(0)  # the design of the slip is waiting again
    assert answer(session, 1).designs == answer(Session(policy, seed=1), 1, 0, 1).designs
    assert list(session.table(everything=True).outcome) == [1, 1, 1, 0, 1]


def test_a_call_out_of_turn_is_refused():
    session = Session(chance())
    for call, message in [
        (session.undo, "no trial to undo"),
        (session.discard, "No design is waiting"),
        (lambda: session.tell(1), "No design is waiting"),
        (lambda: session.note({"rt": 1}), "no trial to add to"),
        (lambda: session.tell(1, shown={"level": 0}, extra=0.4), "extra must be a dict"),
        (session.estimate, "lindley.posterior"),
    ]:
        with pytest.raises(lindley.SessionError, match=message):
            call()
    assert session.rows == []


def test_an_injected_trial_is_evidence_and_counts_towards_the_horizon():
    session = Session(Averager(), trials=2)
    session.tell(3.0, shown={"x": 9})
    assert session.ask() == {"x": 1.5}
    assert answer(session, 0.0).done
    assert [row.proposed for row in session.rows] == [None, {"x": 1.5}]


def test_a_hundred_participants_share_no_state():
    policy = Averager()
    sessions = [Session(policy) for _ in range(100)]
    for _ in range(3):
        for mu, session in enumerate(sessions):
            answer(session, mu)
    assert [s.estimate().mean["mu"] for s in sessions] == [0.75 * mu for mu in range(100)]


def test_conditions_have_their_own_histories_and_one_table():
    means, policy = {"low": -4.0, "mid": 0.0, "high": 8.0}, Averager()

    def run(seed):
        session = Session(dict.fromkeys(means, policy), trials=5, seed=seed)
        while not session.done:
            answer(session, means[session.condition])
        return session

    session = run(0)
    table = session.table()
    assert list(table.trial) == [trial for trial in range(1, 6) for _ in means]
    assert list(table.outcome) == [means[name] for name in table.condition]
    assert list(table.x) == pytest.approx(list(table.outcome * (1 - 1 / table.trial)))
    assert session.conditions["high"].outcomes == [8.0] * 5
    assert list(run(0).table().condition) == list(table.condition) != list(run(1).table().condition)
    assert len({tuple(table.condition[i : i + 3]) for i in range(0, 15, 3)}) > 1
    with pytest.raises(lindley.SessionError, match=r"session.conditions\['low'\].designs"):
        _ = session.designs


def test_conditions_may_differ_and_take_undo_and_injected_trials():
    session = Session({"a": chance(1), "b": chance(3, side=Choice(["l", "r"]))}, seed=0)
    first = session.condition, session.ask()
    session.tell(1)
    session.undo()
    assert (session.condition, session.ask()) == first
    session.tell(0, shown={"level": -3}, condition="a")
    for name, message in [("a", "Condition 'a' has ended"), ("c", "The conditions are")]:
        with pytest.raises(lindley.SessionError, match=message):
            session.tell(0, shown={"level": -3}, condition=name)
    table = answer(session, 1, 1, 1).table()
    assert session.done
    assert list(table.level.notna()) == list(table.side.isna()) == [True, False, False, False]


def test_a_stopping_rule_is_opt_in_waits_and_gives_its_reason():
    def length(stop):
        session = Session(Averager(), stop=stop)
        while not session.done:
            answer(session, 1.0)
        return session.count, session.stop_reason

    assert length(None) == length(Stop({"mu": 0.01}, 1)) == (20, None)
    assert length(Stop({"mu": 0.4}, 2)) == (6, "the sd of mu is 0.378, within the limit of 0.4")
    assert length(Stop({"mu": 0.4}, 9))[0] == 9
    session = answer(Session(Averager(), stop=Stop({"mu": 0.5}, 1)), 1, 1, 1)
    with pytest.raises(lindley.SessionError, match="after 3 trials: the sd of mu"):
        session.ask()
    session.undo()
    assert (session.done, session.stop_reason) == (False, None)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: Session(Averager(), stop=Stop({"m": 1}, 1)), r"estimates \['mu'\]"),
        (lambda: Session(Averager(), stop=Stop({"mu": 1}, 21)), "has 20 trials"),
        (lambda: Session(chance(), stop=Stop({"mu": 1}, 1)), "makes no estimates"),
        (lambda: Session(Averager(), stop=0.5), "lindley.Stop"),
        (lambda: Stop({"mu": 0}, 1), "positive limit"),
        (lambda: Stop(0.5, 1), "positive limit"),
        (lambda: Session({}), "number of conditions"),
        (lambda: Session({1: chance()}), "named by text"),
        (lambda: Session("discounting"), "lindley.load"),
        (lambda: Session(chance(), participant=["p"]), "participant must be text"),
        (lambda: Session(chance(), log=True), "file's path"),
    ],
)
def test_a_bad_setting_is_named(start, message):
    with pytest.raises(lindley.LindleyError, match=message):
        start()


def test_the_table_has_one_value_in_each_cell_and_no_column_hides_another(tmp_path):
    rows = [{"amount": 5, "text": "a"}, {"amount": 7, "text": "b"}]
    fields = {"position": Real(0, 1, shape=(2,)), "item": Items(rows), "condition": Choice([1, 2])}
    session = Session(chance(1, OutcomeSpace((2,)), **fields), participant=7)
    shown = {"position": [0.25, 0.5], "item": rows[1], "condition": 2}
    extra = {"rt": np.float32(0.5), "trial": 9, "day": date(2020, 1, 2), "gaze": math.nan}
    session.tell([1.5, -2], shown=shown, extra=extra)
    session.note({"keys": ["f", "j"]})
    session.save_csv(tmp_path / "table.csv")
    [row] = read_csv(tmp_path / "table.csv")
    assert list(row) == list(session.table().columns)
    assert row.pop("recorded_at").endswith("+00:00")
    assert row == {
        **{"participant": "7", "condition": "", "trial": "1", "status": "counted"},
        **{"position[0]": "0.25", "position[1]": "0.5", "item.amount": "7", "item.text": "b"},
        **{"design.condition": "2", "outcome[0]": "1.5", "outcome[1]": "-2.0", "rt": "0.5"},
        **{"extra.trial": "9", "day": "2020-01-02", "gaze": "", "keys": '["f", "j"]'},
        "stop_reason": "",
    }


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    session = Session(chance(), participant="=1+1", log=tmp_path / "log")
    session.tell(1, shown={"level": -3.5}, extra={"@note": '-é, "so"\nthen'})
    session.save_csv(tmp_path / "table.csv")
    [row] = read_csv(tmp_path / "table.csv")
    assert (row["participant"], row["level"]) == ("'=1+1", "-3.5")
    assert row["'@note"] == '\'-é, "so"\nthen'
    with pytest.raises(lindley.LogError, match="is the session's log"):
        session.save_csv(tmp_path / "log")
    with pytest.raises(lindley.DataError, match="Cannot write"):
        session.save_csv(tmp_path / "absent" / "table.csv")
