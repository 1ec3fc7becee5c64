"""Shared fixtures. Compilation is most of the suite's time, so it is cached, or cut short."""

import importlib.util
import os
import sys

import jax
import pytest
from web_helpers import require

from lindley.cli import main

# These compile a fifth faster when every core is busy, and the kernel runs as fast.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_optimization_level=1 --xla_cpu_parallel_codegen_split_count=1"
)


def pytest_collection_modifyitems(items):
    """Long files go first, so that neither worker is left alone with one at the end."""
    long = {"bounds", "cli", "conformance", "greedy", "manual", "outcomes", "scale", "training"}
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in long)


@pytest.fixture(scope="session", autouse=True)
def shared_compilations(tmp_path_factory, worker_id):
    """One cache for all workers and the programs that they start, and not the user's own."""
    base = tmp_path_factory.getbasetemp()
    settings = {
        "jax_compilation_cache_dir": str(
            (base if worker_id == "master" else base.parent) / "compiled"
        ),
        "jax_persistent_cache_min_compile_time_secs": 0.05,
    }
    for name, value in settings.items():
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture(scope="module")
def unoptimised():
    """For a module that compiles many small programs and runs each once."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder. Returns its output, or its error message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["lindley", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or capsys.readouterr().out

    return run


@pytest.fixture(scope="session")
def psychopy_data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "APPDATA"):  # where PsychoPy writes its preferences
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        reason = "PsychoPy is not installed. docs/psychopy.md gives a small install."
        require(importlib.util.find_spec("psychopy"), reason)
        return importlib.import_module("psychopy.data")
