"""The manual's examples, run as they are written, but with short training and few rollouts."""

import functools
import inspect
import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import examples

import lindley
from lindley.cli import app

ROOT = Path(__file__).parent.parent
MODEL, SESSION = examples("docs/tutorial.md")


@functools.cache
def model():
    exec(MODEL, names := {})
    return names["model"]


@functools.cache
def trained(*, train=lindley.train):
    return train(model(), 30, steps=30)


@pytest.fixture(autouse=True)
def shortened(command, monkeypatch):
    """All examples share one model and one policy, so that each is compiled once."""
    real, calls = lindley.train, []

    def train(*arguments, **settings):
        calls.append(inspect.signature(real).bind(*arguments, **settings))
        return trained()

    Path("contrast.py").write_text("from test_manual import model\n")
    monkeypatch.setattr(lindley, "train", train)
    for name in ("evaluate", "compare"):
        monkeypatch.setattr(lindley, name, functools.partial(getattr(lindley, name), rollouts=64))
    return calls


def test_the_tutorial(command, shortened):
    lines = [block.strip().removeprefix("lindley ") for block in examples("docs/tutorial.md", "sh")]
    check, train, compare, export, fit = lines
    assert "0 or 1" in command(check)
    assert "Saved contrast.lindley" in command(train)
    assert shortened[0].arguments["checkpoint"] == Path("contrast.lindley.checkpoint")
    assert "exists" in command("train contrast.py --trials 30")
    assert "Name the model" in command("evaluate contrast.lindley")
    scored = command("evaluate contrast.lindley contrast.py --rollouts 128")
    assert "30 trials, 128 rollouts" in scored

    rows = re.findall(
        r"^(\S+) +([\d.]+) +[\d.]+ +[\d.]+ +-?[\d.]+ +[\d.]+$",
        command(f"{compare} --trials 3 --rollouts 64"),
        re.M,
    )
    nats = {name: float(lower) for name, lower in rows}
    assert list(nats) == ["contrast.lindley", "random", "fixed", "greedy"]
    assert min(nats["greedy"], nats["fixed"]) > nats["random"]
    assert "greedy" in Path("report.html").read_text("utf-8")

    exec("import random; random.seed(0)\n" + SESSION, {})
    assert "index.html" in command(export)
    command(fit)
    threshold = pd.read_csv("estimates.csv", index_col="parameter").loc["threshold"]
    assert abs(threshold["mean"] + 24) < 3 * threshold["sd"] < 15


@pytest.mark.parametrize(
    "page", ["../README", "usage", "cluster", "running", "psychopy", "estimates", "comparing"]
)
def test_a_pages_python_runs(page, shortened, monkeypatch, request):
    if page == "psychopy":
        request.getfixturevalue("psychopy_data")
    policy, calls = trained(), shortened
    monkeypatch.setattr(
        lindley, "compare", functools.partial(lindley.compare, baselines=False, trials=3)
    )

    def run_trial(*shown):
        calls.append(shown)
        return (1, 0.4) if len(shown) == 1 and page in ("running", "psychopy") else 1

    session = lindley.Session(policy)
    session.tell(1, shown={"level": -20})
    for name in ("contrast", "policy"):
        policy.save(f"{name}.lindley")
    Path("old.csv").write_text("level,correct\n-20,1\n-30,0\n")
    names = {"model": model(), "policy": policy, "session": session, "run_trial": run_trial}
    exec("import lindley", names)
    for block in examples(f"docs/{page}.md"):
        if block != MODEL:
            exec(block, names)
            Path("p01.jsonl").unlink(missing_ok=True)
    if "exp" in names:
        names["exp"].abort()  # or PsychoPy would save its files as Python exits
    assert calls or isinstance(names.get("table"), pd.DataFrame) or Path("report.html").exists()


def test_the_reference_lists_every_name_and_every_link_leads_somewhere():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    commands = [f"lindley {own.callback.__name__}" for own in app.registered_commands]
    assert [name for name in [*lindley.__all__, *commands] if f"`{name}`" not in reference] == []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, heading in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                assert heading in [re.sub(r"[^\w-]", "", t.replace(" ", "-")) for t in titles]


def test_the_reproduction_runs_a_part_and_refuses_an_unknown_one(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT)
    from reproduction.__main__ import main

    monkeypatch.setattr("sys.argv", ["reproduction", "signal", "--quick", "--out", str(tmp_path)])
    main()
    assert "(signal.png)" in (tmp_path / "quick" / "signal.md").read_text()
    assert (tmp_path / "quick" / "signal.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setattr("sys.argv", ["reproduction", "tables"])
    with pytest.raises(SystemExit):
        main()
    assert "there is no part 'tables'" in capsys.readouterr().err
