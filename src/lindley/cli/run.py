"""`lindley run`: an experiment at the terminal."""

import secrets
import time
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import numpy as np
from typer import Option

import lindley
from lindley.cli.options import (
    Answers,
    LeastTrials,
    PolicySource,
    Question,
    StopSd,
    Trials,
    stopping_rule,
)
from lindley.live import atomic
from lindley.live.log import read
from lindley.live.outcomes import OutcomeSpace
from lindley.live.wording import Wording

_KEYS = "Type each answer and press Enter. Or: u undoes the last, s skips one, q quits for now."


def run(
    policy: PolicySource,
    participant: Annotated[str | None, Option(help="Who takes part.")] = None,
    log: Annotated[
        Path | None,
        Option(help="Resumed if it exists. By default it is named after the participant, or new."),
    ] = None,
    question: Question = None,
    answers: Answers = None,
    trials: Trials = None,
    stop_sd: StopSd = None,
    least_trials: LeastTrials = None,
    csv: Annotated[Path | None, Option(help="Write the trials to this table too.")] = None,
) -> None:
    """Run an experiment at the terminal. Each answer is on disk at once, and a run can resume."""
    chosen = lindley.load(policy)
    wording, stop = Wording(chosen, question, answers), stopping_rule(stop_sd, least_trials)
    log = log or _log_name(policy, participant)
    if csv:
        _require_table(csv, log)
    with lindley.Session(
        chosen, log=log, participant=participant, trials=trials, stop=stop
    ) as session:
        if session.done:
            print(f"{log} is complete already. For a new experiment, name another --log.")
        else:
            print(f"{'Resuming' if session.rows else 'Recording to'} {log}\n{_KEYS}")
            _converse(session, wording, chosen.outcome_space)
    if not session.done:
        print(f"\nPaused after {session.count} of {session.trials} trials.")
        print(f"To resume, repeat the command with --log {log}")
    else:
        reason = f": {session.stop_reason}" if session.stop_reason else ""
        print(f"\nFinished after {session.count} trials{reason}. They are in {log}")
        print(session.estimate() if chosen.estimated else f"For estimates: lindley fit MODEL {log}")
    if csv:
        session.save_csv(csv)


def _require_table(csv: Path, log: Path) -> None:
    if csv.suffix.lower() != ".csv":
        raise lindley.SettingError(f"--csv names a table, so it must end in .csv, not {csv}.")
    atomic.require_writable(csv)
    if csv.exists() and not (log.exists() and _comes_from(csv, log)):
        raise lindley.SettingError(f"{csv} exists, and is not this session's. Name another --csv.")


def _comes_from(csv: Path, log: Path) -> bool:
    """Whether a table is empty, or holds the time of one of a log's trials."""
    text, trials = csv.read_text("utf-8", "replace"), read(log).rows
    times = (trial.recorded_at for trial in trials if trial.recorded_at)
    return len(text.splitlines()) <= 1 or any(moment in text for moment in times)


def _converse(session: lindley.Session, wording: Wording, outcomes: OutcomeSpace) -> None:
    while True:
        if session.done:
            if _reply("\nThat was the last. Press Enter to finish, or u to undo: ") != "u":
                return
            session.undo()
        design = session.ask()
        question, labels = wording.question(design), wording.answers(design)
        print(f"\n[{session.count + 1}/{session.trials}] {question}")
        for outcome, label in labels.items():
            print(f"  {outcome}) {label}")
        started = time.perf_counter()
        reply = _reply(f"Answer ({outcomes}): ")
        extra = {"question": question, "rt": round(time.perf_counter() - started, 3)}
        try:
            if reply == "q":
                return
            if reply == "u":
                session.undo()
            elif reply == "s":
                session.discard(shown=wording.shown(design), extra=extra)
                print("That trial is void, and comes again.")
            else:
                session.tell(_outcome(reply, outcomes), shown=wording.shown(design), extra=extra)
        except lindley.SessionError as error:
            print(error)


def _reply(prompt: str) -> str:
    try:
        return input(prompt).strip().lower()
    except (EOFError, KeyboardInterrupt):
        return "q"


def _outcome(reply: str, outcomes: OutcomeSpace) -> Any:
    try:
        numbers = np.reshape([float(word) for word in reply.split()], outcomes.shape)
        return outcomes.to_python(outcomes.from_python(numbers))
    except ValueError:
        wanted = f"{outcomes}, with spaces between" if outcomes.shape else outcomes
        raise lindley.SessionError(f"Type {wanted}; or u, s or q. Not {reply!r:.40}.") from None


def _log_name(policy: str, participant: str | None) -> Path:
    """One log for each participant. With no name to go by, every run gets a new one."""
    unique = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    return Path(f"{Path(policy).stem}-{quote(participant or unique, safe='')}.jsonl")
