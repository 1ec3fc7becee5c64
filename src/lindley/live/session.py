"""A session: one participant's experiment, run trial by trial."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lindley.errors import LogError, SessionError
from lindley.estimate import Estimate
from lindley.live import table
from lindley.live.history import History
from lindley.live.log import Trial, event, note_event, undo_event
from lindley.live.log_file import LogFile
from lindley.live.plan import Plan
from lindley.live.policy import Policy
from lindley.live.stopping import Stop

if TYPE_CHECKING:
    import pandas as pd


class Session:
    """Ask a policy for designs and tell it the outcomes. A call that raises changes nothing.

    Args:
        policy: Any policy, or a dict of them by name, to interleave conditions. Sessions and
            conditions that share a policy share no state.
        log: A file that has each trial on disk before `tell` returns. If it exists, the session
            resumes from it, and takes from it the settings that are left out.
        participant: Who takes part, for the log and the table.
        trials: The length of each condition, if it is not the policy's own horizon.
        stop: A rule that may end a condition early.
        seed: Fixes the order of conditions, and the designs of a policy that draws random numbers.
    """

    def __init__(
        self,
        policy: Policy | Mapping[str, Policy],
        *,
        log: str | os.PathLike[str] | None = None,
        participant: str | int | None = None,
        trials: int | None = None,
        stop: Stop | None = None,
        seed: int | None = None,
    ) -> None:
        self._log = None if log is None else LogFile(log)
        past = self._log.read() if self._log else None
        given: dict[str, Any] = {"participant": participant, "trials": trials}
        given |= {"stop": stop, "seed": seed}
        if self._log and past:
            self._plan = plan = Plan.resume(past.header, self._log.path, policy, **given)
        else:
            self._plan = plan = Plan.make(policy, **given)
        self.policy, self.participant, self.seed = policy, plan.participant, plan.seed
        self.trials = sum(plan.trials.values())
        self._histories = {name: History(plan, name) for name in plan.policies}
        self.rows: list[Trial] = past.rows if past else []
        """Every trial so far, whether it counts or not."""
        if self._log:
            self._replay(self._log.path)
        self._move_on()
        if self._log and not self.done:
            self._log.take()
            if not past:
                self._log.append(plan.header())

    @property
    def done(self) -> bool:
        return self._next.done

    @property
    def count(self) -> int:
        """How many trials count so far, in all conditions."""
        return sum(history.count for history in self._histories.values())

    @property
    def condition(self) -> str | None:
        """The condition of the next trial."""
        return None if self.done else self._next.condition

    @property
    def conditions(self) -> dict[str, History]:
        """Each condition's `designs`, `outcomes`, `estimate()`, `done` and `stop_reason`."""
        return {name: history for name, history in self._histories.items() if name is not None}

    @property
    def designs(self) -> list[dict[str, Any]]:
        """The designs of the trials that count, as they were shown."""
        return self._only("designs").designs

    @property
    def outcomes(self) -> list[Any]:
        """The outcomes of the trials that count."""
        return self._only("outcomes").outcomes

    @property
    def stop_reason(self) -> str | None:
        """Why the stopping rule ended the session, if it did."""
        return self._only("stop_reason").stop_reason

    def estimate(self) -> Estimate:
        """The policy's own estimate of the parameters, from the trials so far."""
        return self._only("estimate()").estimate()

    def ask(self) -> dict[str, Any]:
        """The next design, in plain Python values. It stays the same until `tell`."""
        return self._running(None).ask()

    def tell(
        self,
        outcome: Any,
        *,
        shown: Mapping[str, Any] | None = None,
        extra: Mapping[str, Any] | None = None,
        condition: str | None = None,
    ) -> None:
        """Record a trial's outcome.

        Args:
            shown: The fields that differed from the design asked for. They are used as given,
                even off the grid. With every field given, no `ask` need come first.
            extra: More columns for the log and the table, such as `{"rt": 0.43}`.
            condition: The trial's condition, if it is not `session.condition`.
        """
        history = self._running(condition)
        trial, design = history.draft(shown, _columns(extra))
        state = history.conclude(trial, design, outcome)
        if self._log:
            self._log.append(event(trial))
        history.add(trial, state)
        self.rows.append(trial)
        self._move_on()

    def discard(
        self,
        *,
        shown: Mapping[str, Any] | None = None,
        extra: Mapping[str, Any] | None = None,
        condition: str | None = None,
    ) -> None:
        """Record a void trial, such as a timeout. It does not count, and its design comes again."""
        trial, _ = self._running(condition).draft(shown, _columns(extra))
        trial.status = "discarded"
        if self._log:
            self._log.append(event(trial))
        self.rows.append(trial)

    def undo(self) -> None:
        """Go back to just before the last `tell` that counts. The log keeps both."""
        trial = next((row for row in reversed(self.rows) if row.status == "counted"), None)
        if trial is None:
            raise SessionError("There is no trial to undo.")
        if self._log:
            self._log.append(undo_event(trial))
        self._histories[trial.condition].take_back()
        self._move_on()

    def note(self, extra: Mapping[str, Any]) -> None:
        """Add columns to the trial that was last told or discarded."""
        if not self.rows:
            raise SessionError("There is no trial to add to. Pass extra={...} to tell().")
        columns = _columns(extra)
        if self._log:
            self._log.append(note_event(columns))
        self.rows[-1].extra |= columns
        if self.done:
            self.close()

    def table(self, *, everything: bool = False) -> "pd.DataFrame":
        """One row for each trial that counts, or for discarded and undone ones too."""
        import pandas as pd

        return pd.DataFrame(self._table(everything))

    def save_csv(self, path: str | os.PathLike[str], *, everything: bool = False) -> None:
        """Write the table to a CSV file. It needs no pandas."""
        if self._log and Path(path).resolve() == self._log.path:
            raise LogError(f"{path} is the session's log. Give the table another name.")
        table.save_csv(self._table(everything), path)

    def close(self) -> None:
        """Let another process open the log, as finishing or dropping the session does."""
        if self._log:
            self._log.release()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _table(self, everything: bool) -> dict[str, list[Any]]:
        rows = [row for row in self.rows if everything or row.status == "counted"]
        return table.tabulate(rows, self.participant)

    def _replay(self, path: Path) -> None:
        for trial in self.rows:
            if trial.status == "counted":
                try:
                    self._histories[trial.condition].replay(trial)
                except SessionError as error:
                    where = f"{path} does not suit its policy, at line {trial.line}"
                    raise LogError(f"{where}: {error}") from None

    def _move_on(self) -> None:
        """Find whose turn it is. A finished session lets go of its log."""
        histories = list(self._histories.values())
        if len(histories) > 1:
            histories.sort(key=lambda h: (h.done, self._plan.turn(h.condition, h.count + 1)))
        self._next = histories[0]
        if self.done:
            self.close()

    def _running(self, condition: str | None) -> History:
        history = self._next if condition is None else self._histories.get(condition)
        if history is None:
            raise SessionError(f"The conditions are {list(self.conditions)}, not {condition!r}.")
        history.require_running()
        return history

    def _only(self, wanted: str) -> History:
        if None not in self._histories:
            raise SessionError(
                "Each condition has a history of its own. "
                f"Use session.conditions[{next(iter(self._histories))!r}].{wanted}."
            )
        return self._histories[None]


def _columns(extra: Mapping[str, Any] | None) -> dict[str, Any]:
    """Extra columns as JSON holds them: NaN and infinity become None, and other objects text."""
    if extra is None:
        return {}
    if not isinstance(extra, Mapping):
        raise SessionError(f"extra must be a dict, such as {{'rt': 0.43}}, not {extra!r:.80}.")
    try:
        text = json.dumps(
            dict(extra), default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x)
        )
    except (TypeError, ValueError) as error:
        raise SessionError(f"extra cannot be recorded: {error}.") from None
    columns: dict[str, Any] = json.loads(text, parse_constant=lambda _: None)
    return columns
