"""Milliseconds for one trial in headless Chromium, and the size of `policy.js`.

Usage: python benchmarks/browser_time.py [POLICY ...]. It needs Playwright, and chromium on PATH or
named by $CHROMIUM. Every session has a new browser context, so its first trial runs cold. CPU time
is that of the page's thread: it includes some overhead, and leaves out waits on a busy machine.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

import lindley

SESSIONS = 5
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

# Each defines `trial`, which takes an outcome and returns the time that it took.
SESSION = """
const session = new lindley.Session();
function trial(outcome) {
    const started = performance.now();
    session.ask();
    session.tell(outcome);
    if (lindley.policy.estimated.length) session.estimate();
    return performance.now() - started;
}"""
PAGE = """
const element = (id) => document.getElementById(id);
const clock = performance.now.bind(performance);
element("start").click();
let time = clock();
performance.now = () => (time += 1000); // so that no answer is taken for a double tap
function trial(outcome) {
    const numbers = [outcome].flat(Infinity);
    element("inputs").querySelectorAll("input").forEach((input, i) => (input.value = numbers[i]));
    const choices = element("choices").children;
    const button = choices[outcome - lindley.policy.outcomeSpace.low] ?? element("submit");
    const started = clock();
    button.click();
    document.body.offsetHeight; // lay out the next screen
    return clock() - started;
}"""


def session_times(browser: Browser, path: Path, policy: lindley.Policy, script: str) -> np.ndarray:
    """Each trial's time by the clock, and in CPU time."""
    random, space, times = np.random.default_rng(0), policy.outcome_space, []
    with browser.new_page() as page:
        page.goto(path.as_uri())
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu_time() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        tools.send("Runtime.evaluate", {"expression": script})
        page.wait_for_timeout(400)  # the first question is read
        for _ in range(policy.trials):
            floats = random.normal(0.5, 1, space.size).clip(space.low, space.high)
            call = f"trial({json.dumps(space.to_python(floats.round(0 if space.discrete else 3)))})"
            page.wait_for_timeout(400 if script is PAGE else 20)  # the screen comes to rest
            before = cpu_time()
            elapsed = tools.send("Runtime.evaluate", {"expression": call})["result"]["value"]
            times.append((elapsed, cpu_time() - before))
    return np.array(times).T


def report(browser: Browser, name: str) -> None:
    policy = lindley.load(name)
    with tempfile.TemporaryDirectory() as folder:
        path = lindley.export(policy, folder)
        size = Path(folder, "policy.js").stat().st_size
        print(f"{Path(name).stem}: policy.js has {size:,} bytes")
        for what, script in {"ask, tell, estimate": SESSION, "click to next layout": PAGE}.items():
            runs = [session_times(browser, path, policy, script) for _ in range(SESSIONS)]
            for kind, times in zip(("clock", "CPU"), np.stack(runs, 1), strict=True):
                figures = np.median(times), times[:, 0].max(), times.max()
                print(f"  {what:22} {kind:5}", *(f"{figure:8.1f}" for figure in figures))


if __name__ == "__main__":
    if not (program := shutil.which(os.environ.get("CHROMIUM", "chromium"))):
        sys.exit("chromium is not on PATH. Install it, or name it in $CHROMIUM.")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        print(f"Chromium {chromium.version}. First and slowest are the worst of {SESSIONS} runs.")
        print(f"{'Milliseconds a trial':30} {'median':>8} {'first':>8} {'slowest':>8}")
        for source in sys.argv[1:] or ["discounting", "discounting-survey"]:
            report(chromium, source)
