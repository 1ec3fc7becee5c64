"""The questionnaire page and the jsPsych example, opened from files in headless Chromium."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest
from live_helpers import answer
from web_helpers import random_policy, require, survey

import lindley
from lindley.live import log
from lindley.live.estimator import Parameter
from lindley.live.outcomes import OutcomeSpace
from lindley.live.wording import Wording

EXAMPLE = Path(__file__).parent.parent / "examples/jspsych"
POLICY = survey(trials=3)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
STILL_CLOCK = "window.time = 0; performance.now = () => time;"
NO_STORAGE = """for (const area of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, area, { get() { throw new Error("Denied"); } });"""
FILL_STORAGE = """for (let size = 2 ** 22, i = 0; size; i++)
    try { localStorage.setItem(i, "x".repeat(size)); } catch { size >>= 1; }"""


@pytest.fixture(scope="module")
def browser():
    require(importlib.util.find_spec("playwright"), "Playwright is not installed.")
    named = os.environ.get("CHROMIUM", "chromium")
    program = require(shutil.which(named), "chromium is not on PATH, or named by $CHROMIUM.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def context(browser):
    """A browser with empty storage and no network, whose pages must raise no error."""
    errors = []
    with browser.new_context(offline=True, reduced_motion="reduce") as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
    assert errors == []


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    return lindley.export(POLICY, tmp_path_factory.mktemp("survey")).as_uri()


class Tab:
    """The page, with a clock that moves only when a person would have paused."""

    def __init__(self, context, address, script=""):
        self.page = context.new_page()
        self.page.add_init_script(STILL_CLOCK + script)
        self.page.goto(address)

    def pause(self):
        self.page.evaluate("time += 1500")

    def press(self, *keys):
        for key in keys:
            self.pause()
            self.page.keyboard.press(key)

    def click(self, *names):
        for name in names:
            self.pause()
            self.page.get_by_role("button", name=name).click(force=True)

    def start(self, participant):
        self.page.get_by_label("Participant ID").fill(participant)
        self.press("Enter")
        return self

    def text(self, selector):
        return self.page.locator(f"{selector} >> visible=true").inner_text()

    def download(self, name="Download the answers"):
        with self.page.expect_download() as started:
            self.click(name)
        self.file_name = started.value.suggested_filename
        return started.value.path()


def recorded(path):
    found = log.read(path)
    return found.header["participant"], [trial.outcome for trial in found.trials]


def test_a_participant_answers_slips_reloads_and_takes_away_a_log(context, address):
    tab, python = Tab(context, f"{address}?participant=p%201"), lindley.Session(POLICY)
    tab.press("Tab", "x", "Enter")  # the address fixes the ID
    assert tab.text("#question") == Wording(POLICY).question(python.ask())
    tab.press("b", "ArrowRight", "u")
    assert tab.text("#status") == "The last answer was undone."
    tab.page.reload()
    assert tab.text("#place") == "Question 2 of 3"
    assert tab.text(":focus") == Wording(POLICY).question(answer(python, 1).ask())
    tab.press("Tab", "Space")
    tab.click("$100 in")
    tab.page.reload()
    mean = str(answer(python, 0, 1).estimate()).split()[1].replace("-", "−")
    assert tab.text("#figures tr:first-child").split()[:2] == ["mu", mean]
    resumed = lindley.Session(POLICY, log=tab.download())
    assert tab.file_name.startswith("questionnaire-p-1-") and tab.file_name.endswith(".jsonl")
    assert (resumed.participant, resumed.designs) == ("p 1", python.designs)
    assert [row.status for row in resumed.rows] == ["counted", "undone", "counted", "counted"]
    assert resumed.outcomes == [1, 0, 1] and {row.extra["rt"] for row in resumed.rows} == {1.5, 3}


def test_a_held_key_or_a_double_tap_gives_one_answer(context, address):
    tab = Tab(context, address).start("")
    for _ in range(3):
        tab.pause()
        tab.page.keyboard.down("a")
    assert tab.text("#place") == "Question 2 of 3"
    tab.page.get_by_role("button", name="today").dblclick(force=True)
    tab.page.keyboard.press("b")
    assert tab.text("#place") == "Question 3 of 3"


def test_two_tabs_share_one_session_and_double_no_trial(context, address):
    first = Tab(context, address).start("p1")
    first.press("a")
    second = Tab(context, address).start("p1")
    second.click("Continue that session")
    second.press("b")
    first.page.get_by_text("moved on in another tab").wait_for()
    assert first.text("#place") == "Question 3 of 3"
    deaf = "addEventListener('storage', (event) => event.stopImmediatePropagation());"
    late = Tab(context, address, deaf).start("p1")
    late.click("Continue that session")
    second.press("b")
    second.page.wait_for_function("localStorage.getItem(localStorage.key(0)).includes('e\":true')")
    late.page.wait_for_function("localStorage.getItem(localStorage.key(0)).includes('e\":true')")
    late.press("a")
    assert recorded(late.download()) == ("p1", [0, 1, 1])


def test_the_next_participant_overwrites_nothing(context, address):
    tab = Tab(context, f"{address}?participant=p1")
    tab.click("Start")
    tab.press("a", "a", "b")
    tab.click("Next participant")
    tab.start("p2").press("b")
    tab.click("Pause")
    tab.start("p1").click("Start a new session")
    tab.page.goto(f"{address}?participant=p3")
    assert tab.text("summary") == "3 sessions in this browser, 3 not yet downloaded"
    tab.page.locator("summary").click()
    assert tab.page.get_by_role("button", name="Remove p2").is_disabled()
    assert recorded(tab.download("Download p2")) == ("p2", [1])
    tab.page.once("dialog", lambda dialog: dialog.accept())
    tab.click("Remove p2")
    assert tab.text("summary") == "2 sessions in this browser, 2 not yet downloaded"
    assert "finished, 3 answers" in tab.text("li:last-child")


def test_a_new_export_lists_the_old_ones_sessions_and_resumes_none(context, tmp_path):
    tab = Tab(context, lindley.export(POLICY, tmp_path).as_uri()).start("p1")
    tab.press("b")
    lindley.export(survey(trials=5), tmp_path)
    tab.page.reload()
    tab.page.locator("summary").click()
    assert recorded(tab.download("Download p1")) == ("p1", [1])
    assert tab.start("p1").text("#place") == "Question 1 of 5"


def test_without_storage_the_page_warns_and_keeps_every_participant(context, address):
    tab = Tab(context, address, NO_STORAGE).start("p1")
    tab.press("a", "b", "a")
    tab.click("Next participant")
    assert "cannot store" in tab.text("[role=alert]")
    is_free_to_go = "dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert not tab.page.evaluate(is_free_to_go)
    assert recorded(tab.download("Download them now")) == ("p1", [0, 1, 0])
    assert tab.page.evaluate(is_free_to_go) and tab.page.locator("#unstored").is_hidden()


def test_storage_that_fills_up_loses_no_answer(context, address):
    tab = Tab(context, address).start("p1")
    tab.press("b")
    tab.page.evaluate(FILL_STORAGE)
    tab.press("a")
    assert "cannot store" in tab.text("[role=alert]")
    tab.page.once("dialog", lambda dialog: dialog.accept())
    tab.page.reload()
    assert tab.text("#place") == "Question 3 of 3"
    tab.page.evaluate("localStorage.removeItem(0)")
    tab.press("b")
    assert tab.page.locator("#unstored").is_hidden()
    assert recorded(tab.download()) == ("p1", [1, 0, 1])


def test_numbers_are_typed_and_a_bad_one_is_refused(context, tmp_path):
    policy = random_policy({"x": lindley.Real()}, OutcomeSpace((2,), -5, 2000), trials=1)
    tab = Tab(context, lindley.export(policy, tmp_path).as_uri()).start("")
    tab.page.keyboard.type("-1,5")
    for typed, cause in {
        "": "missing",
        "0x1": "not a",
        "-6": "from -5",
        "1,500": "1500 or",
    }.items():
        tab.page.get_by_label("Number 2").fill(typed)
        tab.press("Enter")
        assert cause in tab.text("#refusal")
    tab.page.get_by_label("Number 2").fill(" 1e3 ")
    tab.press("Enter")
    found = log.read(tab.download()).trials[0]
    assert found.outcome == [-1.5, 1000] and found.extra["question"] == f"x: {found.design['x']}"


def test_text_stays_text_and_fits_a_phone(context, tmp_path):
    odd = '=</script><img src=x onerror="oops()">$title&amp;' + "W" * 40
    fields, parameters = {"x": lindley.Choice([odd, odd + "!"])}, {odd: Parameter((), False)}
    policy = random_policy(fields, trials=1, parameters=parameters)
    words = {"title": odd, "instructions": odd, "question": "{x}", "answers": [odd, "{x}"]}
    tab = Tab(context, lindley.export(policy, tmp_path, **words).as_uri())
    tab.page.set_viewport_size({"width": 320, "height": 600})
    fits = "document.documentElement.scrollWidth <= innerWidth && !document.images.length"
    assert tab.page.title() == tab.text("h1") == tab.text(".instructions") == odd
    assert tab.start(odd).text("#question").startswith(odd) and tab.page.evaluate(fits)
    tab.press("a")
    assert tab.text("tbody th") == odd and tab.page.evaluate(fits)
    row = tab.download("spreadsheet").read_text("utf-8-sig").splitlines()[1]
    assert row.startswith("\"'=</script>") and ',"=' not in row and "/" not in tab.file_name
    tab.click("Next participant")
    tab.page.locator("summary").click()
    assert tab.text("li strong") == odd and tab.page.evaluate(fits)


def test_two_scripts_share_a_page_and_neither_replaces_the_other(browser, tmp_path):
    lindley.export(POLICY, tmp_path / "a")
    lindley.export(survey(trials=5), tmp_path / "b")
    tags = ['src="a/policy.js"', 'src="b/policy.js" data-name="other"']
    tags += ['src="a/policy.js"', 'src="b/policy.js"']
    (tmp_path / "both.html").write_text("".join(f"<script {tag}></script>" for tag in tags))
    with browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto((tmp_path / "both.html").as_uri())
        assert page.evaluate("[lindley, other].map((x) => new x.Session().trials)") == [3, 5]
    assert len(errors) == 1 and "data-name" in errors[0]


def test_the_jspsych_example_runs_and_resumes(context, tmp_path):
    packages = EXAMPLE / "node_modules"
    require((packages / "jspsych").exists(), "jsPsych is missing: npm install in examples/jspsych.")
    shutil.copytree(
        EXAMPLE, tmp_path, ignore=lambda *_: ["node_modules", "policy"], dirs_exist_ok=True
    )
    (tmp_path / "node_modules").symlink_to(packages)
    lindley.export(POLICY, tmp_path / "policy")
    page, python = context.new_page(), lindley.Session(POLICY)
    page.goto(f"{(tmp_path / 'index.html').as_uri()}?participant=p1")
    assert page.evaluate("jsPsych.version()").startswith("8.")
    for outcome in (1, 0, 1):
        page.get_by_text(Wording(POLICY).question(python.ask())).wait_for()
        page.get_by_role("button").nth(outcome).click()
        python.tell(outcome)
        if python.count == 2:
            page.reload()
    assert page.locator("pre").inner_text() == str(python.estimate())
    with page.expect_download() as started:
        page.get_by_role("link").click()
    resumed = lindley.Session(POLICY, log=started.value.path(), participant="p1")
    assert (resumed.designs, resumed.outcomes) == (python.designs, [1, 0, 1])
