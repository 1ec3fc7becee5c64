"""Reproduce the paper. Finished work is kept in the folder, so running again resumes."""

import argparse
from pathlib import Path

from reproduction import ablations, figures, line, tables
from reproduction.bench import Bench

PARTS = {
    "location-finding": tables.location_finding,
    "discounting": tables.discounting,
    "death-process": tables.death_process,
    "likelihoods": ablations.likelihoods,
    "gradients": ablations.gradients,
    "seeds": ablations.seeds,
    "horizons": ablations.horizons,
    "line": line.two_trials,
    "signal": figures.signal,
    "rollouts": figures.rollouts,
    "modes": figures.modes,
    "infections": figures.infections,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m reproduction", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"By default all: {', '.join(PARTS)}.")
    parser.add_argument("--quick", action="store_true", help="Short runs, for rough figures.")
    parser.add_argument("--out", type=Path, default=Path("reproduced"), help="The folder.")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}. The parts are {', '.join(PARTS)}.")
    bench = Bench(arguments.out / ("quick" if arguments.quick else "full"), arguments.quick)
    for name in arguments.parts or PARTS:
        text = PARTS[name](bench)
        (bench.folder / f"{name}.md").write_text(text + "\n", "utf-8")
        print(f"## {name}\n\n{text}\n", flush=True)


if __name__ == "__main__":
    main()
