"""`lindley export`, and the files that it writes."""

import json
import re
import subprocess
import sys

import pytest
from live_helpers import chance
from typer.testing import CliRunner
from web_helpers import node, survey

import lindley
from lindley.cli import app

NAMES = ["index.html", "policy.js", "policy.mjs"]


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def test_the_command_passes_on_its_options(tmp_path):
    survey().save(tmp_path / "survey.lindley")
    arguments = [
        *["export", str(tmp_path / "survey.lindley"), "--out", str(tmp_path / "a/b")],
        *["--title", "Now & later", "--instructions", "One.\n\nTwo.", "--question", "{amount}?"],
        *["--answer", "No", "--answer", "Yes", "--trials", "9"],
        *["--stop-sd", "mu=0.5", "--least-trials", "3"],
    ]
    result = CliRunner().invoke(app, arguments)
    assert (tmp_path / "a/b/index.html").as_uri() in result.output
    page = (tmp_path / "a/b/index.html").read_text()
    assert "<title>Now &amp; later</title>" in page and "<p>One.</p><p>Two.</p>" in page
    script = "return [new Session().log, wording.question(given), wording.answers(given)[1]];"
    header, question, last = node(tmp_path / "a/b", script, {"amount": 5, "delay": 1})
    assert json.loads(header)["conditions"][0]["trials"] == 9
    assert json.loads(header)["stop"] == {"sd": {"mu": 0.5}, "least_trials": 3}
    assert (question, last) == ("5?", {"outcome": 1, "label": "Yes"})


def test_discounting_exports_with_numpy_alone_and_is_small_and_self_contained(tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["jax", "numpyro", "optax", "scipy", "pandas", "typer", "rich"]))
import lindley
lindley.export(lindley.load("discounting"), sys.argv[1])
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    files = contents(tmp_path)
    assert list(files) == NAMES and len(files["policy.js"]) <= 440_000
    outside = rb"\b(fetch|eval|Function|import)\(|^import |WebAssembly|XMLHttpRequest|https?://"
    assert not any(re.search(outside, data, re.MULTILINE) for data in files.values())


def test_an_export_replaces_only_its_own_unedited_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    page = lindley.export(survey(), tmp_path)
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    lindley.export(survey(), tmp_path, title="Second")
    own = page.read_bytes()
    for text in (own.replace(b"Second", b"Edited"), own + b"<p>More</p>\n", b"<p>Mine</p>", b""):
        page.write_bytes(text)
        before = contents(tmp_path)
        with pytest.raises(lindley.PolicyFileError, match=r"holds index\.html, .* --overwrite"):
            lindley.export(survey(trials=9), tmp_path)
        assert contents(tmp_path) == before
    lindley.export(survey(), tmp_path, title="Second", overwrite=True)
    assert page.read_bytes() == own and contents(tmp_path)["notes.txt"] == b"mine"


def test_one_file_that_cannot_be_written_leaves_the_others_as_they_were(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    (tmp_path / "policy.mjs").mkdir()
    with pytest.raises(lindley.PolicyFileError, match=r"policy\.mjs: it is a folder"):
        lindley.export(survey(), tmp_path, overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index.html", "policy.mjs"]
    with pytest.raises(lindley.PolicyFileError, match="is a file"):
        lindley.export(survey(), tmp_path / "index.html")
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"policy": chance()}, "Only a trained policy"),
        ({"question": "{sum}"}, "the names are amount, delay"),
        ({"answers": ["Only"]}, "one answer for each outcome"),
        ({"title": 3}, "title must be text"),
        ({"trials": 0}, "trials must be a whole number"),
        ({"stop": lindley.Stop({"k": 1}, 1)}, "The rule names 'k'"),
    ],
)
def test_a_bad_setting_writes_nothing(tmp_path, settings, cause):
    with pytest.raises(lindley.LindleyError, match=cause):
        lindley.export(folder=tmp_path / "out", **{"policy": survey()} | settings)
    assert not (tmp_path / "out").exists()
