"""The command, run as a user would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import examples

MODEL = examples("README.md")[0]


@pytest.fixture(autouse=True)
def files(command):
    Path("contrast.py").write_text(MODEL, "utf-8")


def test_a_bundled_policy_finds_its_model(command):
    assert "4 trials, 64 rollouts" in command("evaluate death-process --rollouts 64")


def test_the_demo_shows_the_policy_ahead(command):
    output = command("demo")
    random, fixed, trained = (
        [float(x) for x in re.findall(r"\d+\.\d+", re.search(f"│ {name}.*", output)[0])]
        for name in ("Random", "Fixed", "Trained policy")
    )
    assert trained[0] - 4 * trained[2] > max(random[1], fixed[1])
    assert "Distance to source" in output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train location-finding --out missing/policy.lindley", "Cannot write missing"),
        ("train location-finding --out .", "folder"),
        ("train contrast.py --out contrast.py", "Python source"),
        ("train contrast.py", "--trials"),
        ("train location", "built-in model (ces, death-process"),
        ("check absent.py", "no file at absent.py"),
        ("check contrast.py:other", "Its models are ['model']"),
        ("check contrast.py --target slop", "Did you mean 'slope'"),
        ("check broken.py", "failed at line 2: NameError"),
        ("evaluate contrast.py", "not a policy file"),
        ("fit contrast.lindley p01.jsonl", "is a policy"),
        ("evaluate random", "Name the model"),
        ("compare discounting --out contrast.py", "must end in .html"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(command, line, message):
    Path("broken.py").write_text("import lindley\nmodel = Modle()\n")
    error = command(line)
    assert error.startswith("Error: ")
    assert message in error
    assert Path("contrast.py").read_text("utf-8") == MODEL


@pytest.mark.parametrize(
    "line",
    ["demo", "train contrast.py --distributed", "compare discounting", "fit contrast.py p.csv"],
)
def test_a_command_that_needs_jax_says_how_to_get_it(line):
    script = "import sys; sys.modules['jax'] = None; from lindley.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True)
    assert result.stderr.startswith(b"Error: Models, training, scoring and fitting need jax")
