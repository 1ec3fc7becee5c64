"""Each command, with an empty cache of compilations and then again, and the live half's start-up.

python benchmarks/interfaces.py [WORD ...] times only the lines that hold one of the words.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

FIRST_DESIGN = "import lindley; lindley.Session(lindley.load('discounting')).ask()"
LINES = [
    "lindley --help",
    f'python -c "{FIRST_DESIGN}"',
    "lindley export discounting --out study",
    "lindley check psychometric",
    "lindley evaluate death-process",
    "lindley evaluate location-finding",
    "lindley fit discounting one.csv",
    "lindley fit discounting many.csv --by person",
    "lindley train death-process --out policy.lindley",
    "lindley compare discounting",
    "lindley demo",
]


def write_trials(path: Path, people: int) -> None:
    random, rows = np.random.default_rng(0), ["person,amount,delay,outcome"]
    for person, rate in enumerate(random.lognormal(-4.25, 1.5, people)):
        for amount, delay in random.uniform(1, [99, 365], (40, 2)):
            later = 100 / (1 + rate * delay) > random.normal(amount, 2)
            rows.append(f"{person},{amount:.0f},{delay:.0f},{later:d}")
    path.write_text("\n".join(rows))


def run(line: str, folder: str) -> tuple[float, float]:
    """The seconds and the peak memory in GB."""
    program, *arguments = shlex.split(line)
    settings = {**os.environ, "XDG_CACHE_HOME": str(Path(folder, "cache"))}
    command, started = [Path(sys.executable).with_name(program), *arguments], time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{line} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    print("| Command | First time | Again | Memory |\n|---|---|---|---|")
    for line in LINES:
        if any(word in line for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder:
                write_trials(Path(folder, "one.csv"), 1)
                write_trials(Path(folder, "many.csv"), 100)
                (first, peak), (again, _) = run(line, folder), run(line, folder)
            print(f"| `{line}` | {first:.3g} s | {again:.3g} s | {peak:.2f} GB |", flush=True)
