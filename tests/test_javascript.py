"""The JavaScript runtime, held to Python's behaviour."""

import csv
import io
import json
import re
from math import inf

import numpy as np
import pytest
from live_helpers import answer
from web_helpers import assert_close, node, random_policy, survey

import lindley
from lindley import Choice, Integer, Items, Levels, Pooled, Real
from lindley.live import log
from lindley.live.estimator import Parameter
from lindley.live.fields import plain
from lindley.live.networks import Bookmarked, Fixed, Tabled
from lindley.live.outcomes import OutcomeSpace
from lindley.live.wording import Wording

ROWS = [{"now": 5 * i, "at": [i, -i], "text": f"Row {i}"} for i in range(9)]
CONTINUA = {
    "linear": Real(-3, 5),
    "log": Real(0.01, 100, log=True),
    "above": Real(0, inf),
    "below": Real(-inf, 2),
    "rate": Real(2, inf, log=True),
    "free": Real(shape=(2, 2)),
}
GRIDS = {
    "side": Choice(["left", "right", 3]),
    "tenths": Real(0, 50, step=0.1),
    "shifted": Real(0.05, 1, step=0.15, shape=(2,)),
    "tiny": Real(0, 1e-5, step=1e-7),
    "log": Real(0.5, 90, log=True, step=0.25),
    "above": Real(0, inf, step=0.3),
    "below": Integer(-inf, 4),
    "free": Integer(),
    "odd": Integer(1, 12, step=2),
    "levels": Levels([0.5, 0.02, 0.05, 0.1, 0.2, 1]),
    "item": Items(ROWS),
    "vector": Items([[1, 2], [3, 4], [5, 6]]),
}
ONE = {"x": Real(-1, 1)}
SMALL = {"n": Integer(1, 3), "side": Choice(["a", "b"]), "level": Levels([1, 5])}
TABLE = random_policy(CONTINUA, OutcomeSpace((), 0, 3, discrete=True), Tabled(20, 9, 4))
TABLE.weights.update(chances=abs(TABLE.weights["chances"]))
CASES = {
    "continua": random_policy(CONTINUA, OutcomeSpace()),
    "grids": random_policy(GRIDS, trials=12),
    "grids, fixed": random_policy(GRIDS, network=Fixed()),
    "no numbers": random_policy({"item": Items(ROWS)}, parameters=None),
    "pooled": random_policy(CONTINUA, OutcomeSpace((2,)), Pooled(16, 5, 2, 1)),
    "pooled, two heads": random_policy(ONE, network=Pooled(16, 5, softplus=True, two_heads=True)),
    "table": TABLE,
    # Under seed 0 a design runs into the millions, where float32 is coarser than its grid.
    "bookmarked": random_policy(GRIDS, OutcomeSpace(), Bookmarked(16, 3, 4, 3, 24, wide=1), seed=1),
    "cap, filled": random_policy(SMALL, trials=10, max_repeats=1),
    "cap of two": random_policy(SMALL | ONE, network=Fixed(), trials=20, max_repeats=2),
    "cap on a bank": random_policy({"item": Items(ROWS)}, trials=7, max_repeats=1),
    "cap, endless": random_policy({"n": Integer(-inf, 0), "m": Integer()}, max_repeats=1),
    "counts": random_policy(ONE, OutcomeSpace((), 0, inf, discrete=True)),
    "bounded counts": random_policy(ONE, OutcomeSpace((), 0, 50, discrete=True)),
    "labels": random_policy(ONE, OutcomeSpace((2,), 1, 4, discrete=True, labels=True)),
    "many labels": random_policy(ONE, OutcomeSpace((), 0, 99, discrete=True, labels=True)),
    "yes or no, thrice": random_policy(ONE, OutcomeSpace((3,), 0, 1, discrete=True)),
    "shares": random_policy(ONE, OutcomeSpace((2, 2), 0, 1)),
    "positive": random_policy(ONE, OutcomeSpace((), 0, inf)),
    "negative": random_policy(ONE, OutcomeSpace((), -inf, 0)),
    "clipped": random_policy(ONE, OutcomeSpace((), 0, 1, clipped=True)),
}

PLAY = """
    const session = new Session(given.settings);
    const results = given.calls.map(([name, outcome, details]) => {
        let result = null;
        const args = { tell: [outcome, details], discard: [details], note: [details] }[name] ?? [];
        const error = refusal(() => { result = session[name](...args) ?? null; });
        return [error?.split(":")[0] ?? result, session.count, session.condition, session.done];
    });
    const { log, state } = session;
    const unpacked = new Session({ conditions: given.settings.conditions, state }).log;
    return { results, log, unpacked, csv: session.csv({ everything: true }) };
"""


def random_outcomes(space, count):
    draws = np.random.default_rng(1).normal(1, 2, (count, space.size))
    draws = (draws.round() if space.discrete else draws).clip(space.low, space.high)
    return [space.to_python(floats) for floats in draws]


def play(session, calls):
    """What `PLAY` does, in Python."""
    for name, outcome, details in calls:
        arguments = {"tell": [outcome], "note": [details]}.get(name, [])
        try:
            result = getattr(session, name)(*arguments, **({} if name == "note" else details))
        except lindley.LindleyError as error:
            result = type(error).__name__
        yield [result, session.count, session.condition, session.done]


def entries(text):
    varying = ("recorded_at", "started_at", "writer")
    lines = map(json.loads, text.split("\n")[:-1])
    return [{key: x for key, x in entry.items() if key not in varying} for entry in lines]


def trials(*outcomes):
    return [call for x in outcomes for call in (["ask", None, {}], ["tell", x, {}])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return lindley.export(survey(), tmp_path_factory.mktemp("survey")).parent


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Every case, run two trials past its horizon, in one process."""
    root, given = tmp_path_factory.mktemp("cases"), []
    for number, policy in enumerate(CASES.values()):
        lindley.export(policy, root / str(number))
        given.append(random_outcomes(policy.outcome_space, policy.trials + 2))
    script = """
        return Promise.all(given.map(async (outcomes, number) => {
            const { Session, policy } = await import(`../${number}/policy.mjs`);
            const session = new Session({ trials: outcomes.length });
            const estimates = outcomes.map((outcome) => {
                session.ask();
                session.tell(outcome);
                const found = policy.estimated.length && session.estimate();
                return found && [found.mean, found.sd, found.interval(0.8)];
            });
            return { outcomes, designs: session.designs, estimates, done: session.done };
        }));
    """
    return dict(zip(CASES, node(root / "0", script, given), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_designs_and_estimates_are_pythons(played, case):
    policy, found = CASES[case], played[case]
    session = lindley.Session(policy, trials=len(found["outcomes"]))
    for outcome, estimate in zip(found["outcomes"], found["estimates"], strict=True):
        answer(session, outcome)
        if policy.estimated:
            own = session.estimate()
            assert_close(estimate, [own.mean, own.sd, own.interval(0.8)])
    assert found["done"] and len(set(map(str, session.designs))) > 1
    assert_close(found["designs"], session.designs)
    for name, field in policy.space.fields.items():
        if getattr(field, "gridded", True):
            assert [d[name] for d in found["designs"]] == [d[name] for d in session.designs]


def test_a_design_halfway_between_two_goes_to_the_even_one(tmp_path):
    policy = random_policy({"n": Integer(-4, 4)}, network=Fixed(), trials=4, parameters=None)
    policy.weights["points"][:, 0] = np.array([0.5, 1.5, 2.5, -1.5]) / 2
    lindley.export(policy, tmp_path)
    found = node(tmp_path, PLAY, {"settings": {}, "calls": trials(0, 0, 0, 0)})
    designs = [result[0] for result in found["results"][::2]]
    assert designs == answer(lindley.Session(policy), 0, 0, 0, 0).designs
    assert [design["n"] for design in designs] == [0, 2, 2, -2]


@pytest.mark.parametrize("conditions", [None, ["left", "right", "é \ud83d" + "x" * 70]])
def test_a_session_with_every_kind_of_call_gives_pythons_log_and_table(tmp_path, conditions):
    policy = random_policy({"trial": Real(0, 9, step=0.5), "item": Items(ROWS)}, max_repeats=1)
    lindley.export(policy, tmp_path)
    whole = {"trial": 3.21, "item": ROWS[4]}
    calls = [
        *[["undo", None, {}], ["note", None, {"a": 1}], ["tell", 1, {}], ["discard", None, {}]],
        ["tell", 1, {"shown": whole, "condition": conditions and "right"}],
        *[["ask", None, {}], ["ask", None, {}], ["discard", None, {"extra": {"why": "=late"}}]],
        *[["tell", outcome, {}] for outcome in (None, 2, 0.5, "1", [1])],
        *[
            ["tell", 1, {"shown": x}]
            for x in (3, {"y": 1}, {"trial": "3"}, {"item": ROWS[0] | whole})
        ],
        *[["tell", 1, {"extra": 3}], ["tell", 1, {"condition": "up"}]],
        ["tell", True, {"shown": {"trial": -1.37}, "extra": {"rt": 0.4, "status": 'a,"b"\n'}}],
        ["note", None, {"seen": False, "rt": 0.5}],
        *trials(0, 1, 1),
        *[["undo", None, {}], ["undo", None, {}], ["tell", 0, {}]],
        *trials(*[1, 0, 0] * 5),
        *[["undo", None, {}], ["ask", None, {}]],
    ]
    settings = {"participant": "@p", "seed": 7, "trials": 5}
    found = node(
        tmp_path, PLAY, {"settings": settings | {"conditions": conditions}, "calls": calls}
    )
    policies = dict.fromkeys(conditions, policy) if conditions else policy
    session = lindley.Session(policies, log=tmp_path / "log", **settings)
    assert found["results"] == list(play(session, calls))
    assert entries(found["log"]) == entries((tmp_path / "log").read_text())
    assert found["unpacked"] == found["log"]
    if not conditions:
        session.save_csv(tmp_path / "table.csv", everything=True)
        texts = found["csv"], (tmp_path / "table.csv").read_bytes().decode()
        ours, theirs = ([row[:-1] for row in csv.reader(io.StringIO(text))] for text in texts)
        assert ours == [[re.sub(r"\.0$", "", cell) for cell in row] for row in theirs]


def test_each_language_resumes_the_others_log(tmp_path):
    policy, path = random_policy(ONE, OutcomeSpace()), tmp_path / "log"
    lindley.export(policy, tmp_path)
    with lindley.Session(policy, log=path, participant="p1", trials=5) as first:
        answer(first, 0.5, 9).undo()
    torn = path.read_text().replace("\n", "\r\n") + '{"event": "trial", "design": {"x": 1}'
    found = node(tmp_path, PLAY, {"settings": {"log": torn}, "calls": trials(-1, 1e20)})
    path.write_text(found["log"])
    last = answer(lindley.Session(policy, log=path), 2, 3)
    assert last.done and last.participant == "p1" and last.outcomes == [0.5, -1, 1e20, 2, 3]
    assert_close(last.designs, answer(lindley.Session(policy), *last.outcomes).designs)


def test_a_log_or_state_that_is_damaged_or_anothers_is_refused(folder, tmp_path):
    with lindley.Session(survey(), log=tmp_path / "log", participant="p1") as session:
        answer(session, 0, 1)
    text = (tmp_path / "log").read_text()
    header, first, second = text.splitlines(keepends=True)
    cases = {
        "line 2: it has trial 2 where trial 1 is due": {"log": header + second},
        "line 3: it has trial 1 where trial 2 is due": {"log": header + first + first},
        "line 2: .* is not one JSON object": {"log": header + first[:30] + "\n" + second},
        "line 3: .* is not one JSON object": {"log": text.strip() + "{"},
        "line 2: it undoes trial 1": {"log": header + '{"event": "undo", "trial": 1}'},
        "line 1: a log starts with": {"log": first},
        "from a newer lindley": {"log": text.replace('"version": 1', '"version": 2')},
        "belongs to another policy": {"log": text.replace('"policy": "', '"policy": "0')},
        "at line 3: The outcome must be 0 or 1": {"log": text.replace('me": 1', 'me": 7')},
        "damaged, in its header": {"log": text.replace('"trials": 4', '"trials": 0')},
        'participant "p1", not "p2"': {"log": text, "participant": "p2"},
        "trials 4, not 9": {"log": text, "trials": 9},
        "no conditions, not the conditions": {"log": text, "conditions": ["a"]},
        "the whole of an earlier session.state": {"state": text},
    }
    script = """
        const cut = { state: new Session({ log: given.text }).state.slice(0, -8) };
        return [...given.cases, cut].map((settings) => refusal(() => new Session(settings)));
    """
    found = node(folder, script, {"text": text, "cases": list(cases.values())})
    for wanted, error in zip([*cases, "the whole of an earlier"], found, strict=True):
        assert re.match(f"LogError: .*{wanted}", error)


def test_bad_settings_and_options_name_the_cause(folder):
    cases = {
        "new Session({trails: 3})": r'takes the options .* not \["trails"\]',
        "new Session({trials: 2.5})": "trials must be a whole number from 1 to 2000",
        "new Session({trials: 298})": "297 distinct designs",
        "new Session({seed: -1})": "seed must be a whole number",
        "new Session({participant: {}})": "participant must be text",
        "new Session({conditions: ['a', 'a']})": "conditions must be distinct names",
        "new Session({stop: {sd: {k: 1}, leastTrials: 1}})": 'The rule names "k"',
        "new Session({stop: {sd: {mu: 0}, leastTrials: 1}})": "a positive limit",
        "new Session({stop: {sd: {mu: 1}, leastTrials: 5}})": "the experiment has 4 trials",
        "new Session({conditions: ['a']}).estimate()": r'session.conditions\["a"\].estimate',
        "new Session().estimate().interval(90)": "level must lie between 0 and 1",
        "new Session().tell(1, {rt: 3})": r'options \{shown, extra, condition\}, not \["rt"\]',
    }
    found = node(folder, f"return [{', '.join(f'() => {call}' for call in cases)}].map(refusal);")
    for wanted, error in zip(cases.values(), found, strict=True):
        assert re.search(wanted, error)


def test_a_refusal_by_the_session_or_by_save_changes_nothing(folder):
    script = """
        let [saved, isFull] = [null, false];
        const save = (log) => { if (isFull) throw new Error("Full"); saved = log; };
        const session = new Session({ save });
        session.ask();
        session.tell(1, { extra: { a: NaN, b: new Float32Array(1), c: 2n, d: undefined } });
        const view = () => JSON.stringify([session.ask(), session.rows, session.log, saved]);
        const [before, loop] = [view(), {}];
        loop.loop = loop;
        session.ask().amount = session.designs[0].amount = -1;
        const errors = [NaN, undefined].map((outcome) => refusal(() => session.tell(outcome)));
        errors.push(refusal(() => session.tell(1, { extra: loop })));
        isFull = true;
        const calls = [["tell", 0], ["undo"], ["discard"], ["note", { a: 1 }]];
        errors.push(...calls.map(([name, value]) => refusal(() => session[name](value))));
        return [errors, before === view(), saved === session.log, session.rows[0].extra];
    """
    errors, is_unchanged, is_saved, extra = node(folder, script)
    assert is_unchanged and is_saved and extra == {"a": None, "b": [0], "c": "2", "d": None}
    assert all("call discard()" in error for error in errors[:2]) and "extra cannot" in errors[2]
    assert errors[3:] == ["LogError: Cannot save the log: Full. Nothing was recorded."] * 4


def test_the_exports_rule_stops_where_pythons_does(tmp_path):
    policy, outcomes = survey(trials=12), [1, 0, 0, 1, 1, 1, 0, 1, 0, 0]
    session = lindley.Session(policy)
    sds = [float(answer(session, x).estimate().sd["at"].max()) for x in outcomes]
    stop = lindley.Stop({"at": 1.001 * min(sds[2:9]), "mu": 1e6}, least_trials=3)
    lindley.export(policy, tmp_path, trials=10, stop=stop)
    found = node(tmp_path, PLAY, {"settings": {"seed": 1}, "calls": trials(*outcomes)})
    session = lindley.Session(policy, trials=10, stop=stop, seed=1, log=tmp_path / "log")
    assert found["results"] == list(play(session, trials(*outcomes)))
    assert entries(found["log"]) == entries((tmp_path / "log").read_text())
    assert session.stop_reason and session.count < 10 and found["unpacked"] == found["log"]
    script = "return [new Session({stop: null}).log, `${new Session({log: given}).estimate()}`];"
    unruled, printed = node(tmp_path, script, found["log"])
    assert json.loads(unruled)["stop"] is None and printed == str(session.estimate())


def test_the_state_is_short_and_safe_to_pipe_into_any_text(tmp_path):
    rows = [{"n": n, "text": f"Question {n}: " + "long, and 'quoted'. " * 20} for n in range(60)]
    lindley.export(random_policy({"item": Items(rows), **ONE}, trials=100), tmp_path)
    calls = [["ask", None, {}], ["tell", 1, {"extra": {"rt": 1.234}}]] * 100
    script = PLAY.replace("return { results,", "return { state,")
    found = node(tmp_path, script, {"settings": {"participant": "Zoë"}, "calls": calls})
    assert re.fullmatch(r"[\w-]+", found["state"], re.ASCII) and found["unpacked"] == found["log"]
    assert len(found["state"]) < 10_000 < 100_000 < len(found["log"])


@pytest.mark.parametrize(
    "question",
    [
        None,
        "{{{x}}} {x:,} {x:.0f} {x:,.2f} {x:duration} {n:,} {n:duration} {at} {at[1]:.1f}",
        "{x:.0f} {x:.2f} {item} {text} {item.at:.1f} {now:duration} {item.at[0]} {side}",
    ],
)
def test_wording_is_pythons(tmp_path, question):
    fields = {"x": Real(unit="days"), "n": Integer(), "at": Real(shape=(2,)), "item": Items(ROWS)}
    policy = random_policy(fields | {"side": Choice(["{x}", 2.5])}, parameters=None)
    answers = question and ["{x:.1f}", "{n:duration}"]
    lindley.export(policy, tmp_path, question=question, answers=answers)
    xs = [0.5, 2.5, -0.3, 0.125, 0.375, 2.675, 1e-5, 1.5e-7, 100000.5, 1234565.0, -98765.4, 3e21]
    ns = [0, 1, 7, 14, 30, 31, 364, 365, 540, 720, 9125, -1234567]
    designs = [
        {"x": x, "n": n, "at": [x / 3, 0.25], "item": ROWS[n % 9], "side": ["{x}", 2.5][n % 2]}
        for x, n in zip(xs, ns, strict=True)
    ]
    script = """return given.map((d) => [wording.question(d), wording.shown(d),
        wording.answers(d).map(({ outcome, label }) => [outcome, label])]);"""
    wording = Wording(policy, question, answers)
    for design, found in zip(designs, node(tmp_path, script, designs), strict=True):
        labels = plain(wording.answers(design).items())
        assert found == [wording.question(design), wording.shown(design), labels]


def test_a_narrow_range_far_from_zero_keeps_its_digits(tmp_path):
    policy = random_policy({"x": Real(1e6, 1e6 + 1)}, parameters=None)
    lindley.export(policy, tmp_path)
    design, shown = {"x": 1e6 + 1 / 3}, {"x": 1000000.33333}
    assert Wording(policy).shown(design) == shown
    assert node(tmp_path, "return wording.shown(given);", design) == shown


def test_any_text_is_a_name_a_label_or_a_cell(tmp_path):
    odd = ["__proto__", "constructor", "</script><!--", "a\u2028b", "=1+1", "`${x}`\\", "$&"]
    rows = [{"__proto__": n, "toString": text} for n, text in enumerate(odd)]
    fields = {"__proto__": Items(rows), "constructor": Choice(odd), "</script>": Integer(0, 9)}
    policy = random_policy(fields, parameters={"__proto__": Parameter((), False)}, max_repeats=1)
    stop = lindley.Stop({"__proto__": 1e-9}, 1)
    lindley.export(policy, tmp_path, question="{toString} {constructor}", stop=stop)
    script = (tmp_path / "policy.js").read_text("ascii")
    assert "</script" not in script and "<!--" not in script
    calls = [["ask", None, {}], ["tell", 1, {"extra": dict.fromkeys(odd, "=x")}]] * 14
    settings = {"participant": "=cmd", "seed": 3, "trials": 7}
    given = {"settings": settings | {"conditions": odd[:2]}, "calls": calls}
    found = node(tmp_path, PLAY, given)
    session = lindley.Session(dict.fromkeys(odd[:2], policy), stop=stop, **settings)
    assert found["results"] == list(play(session, calls)) and found["unpacked"] == found["log"]
    assert log.parse(found["log"].encode(), "log").trials[0].extra == dict.fromkeys(odd, "=x")
    cells = [cell for row in csv.reader(io.StringIO(found["csv"])) for cell in row]
    assert {"'=cmd", "'=1+1", "__proto__.__proto__"} <= set(cells)
    assert not any(cell.startswith("=") for cell in cells)


def test_conditions_may_come_from_different_exports(folder, tmp_path):
    other = random_policy(ONE, trials=2)
    lindley.export(other, tmp_path)
    script = """
        const other = await import(given);
        const session = new Session({ conditions: { a: policy, b: other.policy }, seed: 5 });
        while (!session.done) session.ask(), session.tell(1);
        return session.log;
    """
    (tmp_path / "log").write_text(node(folder, script, (tmp_path / "policy.mjs").as_uri()))
    policies = {"a": survey(), "b": other}
    resumed = lindley.Session(policies, log=tmp_path / "log")
    fresh = answer(lindley.Session(policies, seed=5), *[1] * 6)
    assert resumed.done and [t.condition for t in resumed.rows] == [t.condition for t in fresh.rows]
    assert_close([t.design for t in resumed.rows], [t.design for t in fresh.rows])
