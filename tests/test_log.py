"""The log: resuming, crashes, full disks, and files that are not the session's to write."""

import dataclasses
import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from live_helpers import Averager, answer, chance

import lindley
from lindley import LogError, Session, Stop
from lindley.live import log
from lindley.live.digest import digest

posix = pytest.mark.skipif(os.name != "posix", reason="It needs fork, or limits on a file's size.")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "p01.jsonl"


def python(script, *arguments):
    """Run a script that can import the helpers, and return what it prints."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    result = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def outcomes(path):
    return [trial.outcome for trial in log.read(path).trials]


def test_the_log_keeps_everything_and_the_reader_gives_what_counts(path):
    session = Session(chance(), log=path, participant="Zoë")
    proposed = session.ask()
    session.discard()
    session.tell(0)
    session.undo()
    session.tell(1, shown={"level": -18.37}, extra={"rt": 0.4})
    session.note({"key": "f"})
    found = log.read(path)
    [trial] = found.trials
    assert (trial.proposed, trial.design, trial.outcome) == (proposed, {"level": -18.37}, 1)
    assert (trial.line, trial.condition, trial.extra) == (5, None, {"rt": 0.4, "key": "f"})
    assert [row.status for row in found.rows] == ["discarded", "undone", "counted"]
    assert found.header["participant"] == "Zoë"
    assert Session(chance(), log=path).table(everything=True).equals(session.table(everything=True))


def test_a_trial_is_synced_before_tell_returns(path, monkeypatch):
    session, synced = Session(chance(), log=path), []
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(outcomes(path)))
    answer(session, 1, 0)
    assert synced == [[1], [1, 0]]


def greedy():
    pytest.importorskip("jax")
    from helpers import threshold

    return lindley.Greedy(threshold(), 6, particles=256)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lindley.load("discounting"),
        chance,
        lambda: dict.fromkeys("abc", chance()),
        greedy,
    ],
    ids=["trained", "random", "interleaved", "greedy"],
)
def test_resuming_gives_the_same_pending_design(make, path):
    policy = make()
    session = Session(policy, log=path)
    for step in [
        lambda s: s.tell(1),
        Session.discard,
        lambda s: s.tell(0, shown={name: x + 0.013 for name, x in s.ask().items()}),
        lambda s: s.tell(1),
        Session.undo,
        lambda s: s.tell(0),
    ]:
        session.ask()
        step(session)
        pending = session.condition, session.ask(), session.count
        session = Session(policy, log=path)  # while the earlier one lives, as in a notebook
        assert (session.condition, session.ask(), session.count) == pending


def test_settings_and_the_reason_to_stop_come_from_the_log(path):
    stop = Stop({"mu": 0.5}, 2)
    answer(Session(Averager(), log=path, participant="p", trials=30, stop=stop), 1.0, 2.0)
    session = answer(Session(Averager(), log=path), 5.0)
    assert (session.participant, session.trials, session.done) == ("p", 30, True)
    again = Session(Averager(), log=path, participant="p", trials=30, stop=stop)
    assert again.done and again.estimate().mean == {"mu": 2.0}
    assert "sd of mu is 0.5" in again.stop_reason == log.read(path).trials[-1].stop_reason


def test_a_log_cut_at_any_byte_loses_and_doubles_nothing(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    policy = chance(3)
    answer(Session(policy, log=path), 1, 0)
    whole = path.read_bytes()
    for cut in range(len(whole) + 1):
        path = path.with_name(f"{cut}.jsonl")
        path.write_bytes(whole[:cut])
        kept = [1, 0][: max(whole[: cut + 1].count(b"\n") - 1, 0)]
        with Session(policy, log=path) as session:
            assert session.outcomes == kept
            answer(session, 1)
        assert outcomes(path) == [*kept, 1]


@pytest.mark.parametrize(
    ("policy", "settings", "message"),
    [
        (chance(level=lindley.Real(-40, 1)), {}, "belongs to another policy"),
        (lindley.load("discounting"), {}, "belongs to another policy"),
        ({"a": chance()}, {}, r"has no conditions, not the conditions \['a'\]"),
        (chance(), {"participant": "p02"}, "participant p01, not p02"),
        (chance(), {"trials": 9}, "trials 6, not 9"),
        (chance(), {"seed": 2}, "seed 1, not 2"),
    ],
)
def test_the_log_of_another_experiment_is_refused_and_untouched(policy, settings, message, path):
    session = answer(Session(chance(), log=path, participant="p01", seed=1), 1)
    before = path.read_bytes()
    with pytest.raises(LogError, match=message):
        Session(policy, log=path, **settings)
    assert path.read_bytes() == before
    assert answer(session, 0).outcomes == outcomes(path) == [1, 0]


def test_the_digest_follows_the_designs_and_survives_saving(tmp_path):
    policy = lindley.load("discounting")
    dataclasses.replace(policy, record={}).save(tmp_path / "copy")
    assert digest(lindley.load(tmp_path / "copy")) == digest(policy)
    name = next(iter(policy.weights))
    for change in [
        {"weights": policy.weights | {name: policy.weights[name] + 1e-3}},
        {"scales": dataclasses.replace(policy.scales, design_centre=policy.scales.design_spread)},
        {"trials": policy.trials + 1},
    ]:
        assert digest(dataclasses.replace(policy, **change)) != digest(policy)


@pytest.mark.parametrize("data", [b"my notes", b"a,b\n1,2\n", b'{"a": 1}', b"\xff\xfe", b"\n"])
def test_a_file_that_is_no_log_is_refused_and_untouched(data, path):
    path.write_bytes(data)
    with pytest.raises(LogError, match=r"p01\.jsonl.*line 1"):
        Session(chance(), log=path)
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: [x[0], x[2]], "line 2: it has trial 2 where trial 1 is due"),
        (lambda x: [*x, x[2]], "line 4: it has trial 2 where trial 3 is due"),
        (lambda x: [x[0], x[1][:40], x[2]], "line 2: .* is not one JSON object"),
        (lambda x: [*x, x[0]], "line 4: 'event' must be text"),
        (lambda x: [*x, '{"event": "undo", "trial": 1}'], "line 4: it undoes trial 1"),
        (lambda x: [x[0], x[1].replace('"outcome": 1', '"outcome": null')], "line 2: 'outcome'"),
        (lambda x: [x[0], x[1].replace('"outcome": 1', '"outcome": 2')], "line 2: .* 0 or 1"),
        (lambda x: [x[0], x[1].replace('"level"', '"Level"')], "line 2: .* has the fields"),
        (lambda x: [x[0].replace('"version": 1', '"version": 2')], "line 1: .* newer lindley"),
        (lambda x: [x[0].replace('"stop": null', '"stop": 3')], "in its header"),
    ],
)
def test_damage_is_named_by_its_line(change, message, path):
    answer(Session(chance(), log=path), 1, 0)
    path.write_text("\n".join(change(path.read_text().splitlines())) + "\n")
    with pytest.raises(LogError, match=rf"p01\.jsonl.*{message}"):
        Session(chance(), log=path)


@pytest.mark.parametrize("end", ["\r\n", "\r", "\n\n"])
def test_a_log_that_an_editor_saved_still_resumes(end, path):
    answer(Session(chance(), log=path), 1, 0)
    path.write_bytes(end.join(path.read_text().splitlines()).encode("utf-8-sig"))
    assert answer(Session(chance(), log=path), 1).outcomes == outcomes(path) == [1, 0, 1]


def test_a_log_past_the_limit_is_refused(path, monkeypatch):
    session = answer(Session(chance(), log=path), 1)
    monkeypatch.setattr(lindley.limits, "LOG_BYTES", path.stat().st_size - 1)
    for call in (lambda: log.read(path), lambda: answer(session, 0)):
        with pytest.raises(LogError, match="limit for a log"):
            call()


def test_another_process_may_read_a_log_but_opens_it_only_once_it_is_free(tmp_path):
    paths = [tmp_path / name for name in ("open", "dropped", "closed", "done")]
    sessions = [answer(Session(chance(2), log=path), 1) for path in paths]
    answer(sessions[3], 1)
    sessions[2].close()
    del sessions[1]
    before = paths[0].read_bytes()
    script = """
import sys, lindley, live_helpers
for path in sys.argv[1:]:
    try:
        lindley.Session(live_helpers.chance(2), log=path).undo()
    except lindley.LogError as error:
        print(error)
    print(len(lindley.live.log.read(path).trials))
"""
    refusal, *counts = python(script, *paths).splitlines()
    assert "open in another session" in refusal and paths[0].read_bytes() == before
    assert counts == ["1", "0", "0", "1"]
    with pytest.raises(LogError, match="has changed since"):
        sessions[-1].undo()


def test_a_session_that_was_taken_over_cannot_write(path):
    old = answer(Session(chance(), log=path), 1)
    new = Session(chance(), log=path)
    with pytest.raises(LogError, match="open in another session"):
        answer(old, 1)
    del old
    assert answer(new, 0).outcomes == outcomes(path) == [1, 0]


@posix
def test_no_trial_goes_to_a_file_that_was_moved_away(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = answer(Session(chance(), log=path.name), 1)
    monkeypatch.chdir(tmp_path.parent)
    moved = path.rename(tmp_path / "moved")
    with pytest.raises(LogError, match="No such file"):
        answer(session, 0)
    path.write_bytes(moved.read_bytes())
    assert answer(session, 0).outcomes == outcomes(path) == [1, 0]


@posix
def test_a_disk_that_fills_mid_line_leaves_the_log_and_the_session_as_they_were(path):
    script = """
import json, os, resource, sys, lindley, live_helpers
session = live_helpers.answer(lindley.Session(live_helpers.Averager(), log=sys.argv[1]), 2.0)
size, (_, most) = os.path.getsize(sys.argv[1]), resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (size + 20, most))
session.ask()
for call in (lambda: session.tell(5.0), session.discard, session.undo):
    try:
        call()
    except lindley.LogError:
        print(json.dumps([session.ask(), len(session.rows), os.path.getsize(sys.argv[1]) - size]))
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
session.tell(7.0)
"""
    assert list(map(json.loads, python(script, path).splitlines())) == [[{"x": 1.0}, 1, 0]] * 3
    assert outcomes(path) == [2.0, 7.0]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), LogError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_trial_whose_sync_fails_can_be_told_again(fault, raised, path, monkeypatch):
    def fail(_):
        raise fault

    session = answer(Session(chance(), log=path), 1)
    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(os, "fsync", fail)
        answer(session, 1)
    assert session.outcomes == outcomes(path) == [1]
    assert answer(session, 0).outcomes == outcomes(path) == [1, 0]


@posix
def test_200_kills_lose_no_acknowledged_trial_and_double_none(tmp_path):
    script = """
import os, random, signal, sys, time, lindley, live_helpers
policy = live_helpers.chance(2000, lindley.live.outcomes.OutcomeSpace())
delays, told = random.Random(0), 0
for kill in range(200):
    path = f"{sys.argv[1]}/{kill // 10}.jsonl"
    acknowledged = before = 0 if kill % 10 == 0 else len(kept)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            if kill % 4 == 0:  # these may die while they open the log
                os.write(writing, b"o")
            session = lindley.Session(policy, log=path, seed=0)
            os.write(writing, b"o")
            while True:
                live_helpers.answer(session, session.count)
                os.write(writing, b".")
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading, "rb") as pipe:
        pipe.read(1)
        time.sleep(delays.uniform(0, 0.006))
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
        acknowledged += pipe.read().count(b".")
    with lindley.Session(policy, log=path, seed=0) as session:
        kept = session.outcomes
    assert kept == list(range(len(kept))) and len(kept) - acknowledged in (0, 1), (kill, kept)
    told += acknowledged - before
print(told)
"""
    assert int(python(script, tmp_path)) > 0
