"""A checkpoint file: every score of a run so far, and the two positions that it may go on from.

A run's decisions rest on its scores alone. So a resumed run starts from the top, takes the same
decisions with the scores read from here, and ends with the same policy as an unbroken one.
"""

import json
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from lindley.compute.devices import gathered
from lindley.compute.training.learner import Position
from lindley.errors import TrainingError
from lindley.live import atomic


class Checkpoint(NamedTuple):
    number: int
    position: Any  # a Position, or None where a resumed run has no more use for it
    gains: np.ndarray  # (2, participants)

    @property
    def nats(self) -> float:
        """The lower bound."""
        return float(self.gains[0].mean())


class Journal:
    """A run's checkpoints, in order.

    Args:
        path: The file to keep them in, if any. What it already holds is read back.
        run: The settings that fix the run, in JSON's types.
        like: Any position of this run.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None, run: dict[str, Any], like: Position
    ) -> None:
        self._path, self._run = path, json.loads(json.dumps(run))
        self._scores: list[np.ndarray] = []
        self._positions: dict[int, Position] = {}
        self._passed = 0
        if path is not None:
            if Path(path).is_file():
                self._read(Path(path), jax.tree.structure(like))
            atomic.require_writable(path)
        if jax.process_count() > 1 and np.ptp(gathered(np.array(len(self._scores)))):
            raise TrainingError(f"The hosts see different files at {path}. Use a shared folder.")

    def next(
        self, work: Callable[[], tuple[Position, np.ndarray]], kept: Checkpoint | None
    ) -> Checkpoint:
        """The next checkpoint: as it was before, or else the position and gains from some work.

        Args:
            kept: The one earlier checkpoint that the run may still go back to.
        """
        number, self._passed = self._passed, self._passed + 1
        if number == len(self._scores):
            position, gains = work()
            self._scores.append(gains)
            self._positions = {number: position} | ({kept.number: kept.position} if kept else {})
            if self._path is not None and number and jax.process_index() == 0:
                self._write(self._path)
        return Checkpoint(number, self._positions.get(number), self._scores[number])

    def _write(self, path: str | os.PathLike[str]) -> None:
        arrays = {
            f"{number}.{place}": leaf
            for number, position in self._positions.items()
            for place, leaf in enumerate(jax.tree.leaves(position))
        }
        header = json.dumps({"run": self._run, "positions": list(self._positions)})
        with atomic.replacing(path) as file:
            np.savez(file, header=header, scores=self._scores, **arrays)

    def _read(self, path: Path, tree: Any) -> None:
        advice = "Delete it to start afresh."
        try:
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].item())
                if changed := [k for k, ours in self._run.items() if header["run"][k] != ours]:
                    raise TrainingError(
                        f"{path} is the checkpoint of a run that differs in its "
                        f"{' and '.join(changed)}. {advice}"
                    )
                self._scores = list(arrays["scores"])
                for number in header["positions"]:
                    own = tree.unflatten(arrays[f"{number}.{i}"] for i in range(tree.num_leaves))
                    self._positions[number] = own._replace(blur=float(own.blur))
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise TrainingError(f"{path} is damaged, or is no checkpoint. {advice}") from error
