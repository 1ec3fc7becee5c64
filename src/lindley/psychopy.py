"""A session in the shape of PsychoPy's staircase handlers. It does not import PsychoPy."""

import weakref
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from lindley.errors import SessionError
from lindley.live.fields import plain
from lindley.live.log import Trial
from lindley.live.policy import Policy
from lindley.live.session import Session

__all__ = ["Staircase"]

_SAVED = (
    *("name", "nTrials", "thisTrialN", "thisTrial", "finished"),
    *("intensities", "data", "otherData", "labels"),
)


class Staircase:
    """A loop for `ExperimentHandler.addLoop`, whose levels a policy chooses.

    A *level* is the value of the design's one field, or the whole design if it has several. With
    conditions, the loop gives `(level, condition)`, as `MultiStairHandler` does.

    Args:
        policy: A policy, or a dict of them by the label of their condition.
        name: The prefix of the loop's columns in the data file.
        nTrials: The length of each condition, if it is not the policy's own horizon.
        conditions: Dicts, each with a `label` of its own, to interleave.
        settings: `log`, `participant`, `stop` and `seed`, as for `Session`.
    """

    def __init__(
        self,
        policy: Policy | Mapping[str, Policy],
        *,
        name: str = "staircase",
        nTrials: int | None = None,
        conditions: Sequence[Mapping[str, Any]] | None = None,
        **settings: Any,
    ) -> None:
        self._conditions = _by_label(policy, conditions)
        if self._conditions and not isinstance(policy, Mapping):
            policy = dict.fromkeys(self._conditions, policy)
        self.session = Session(policy, trials=nTrials, **settings)
        self.name, self.nTrials = name, self.session.trials
        self.thisTrialN = self.session.count - 1
        self.thisTrial: dict[str, Any] = {}
        self._experiment: weakref.ref[Any] | None = None
        self._ended = False  # by the script, before the session is done
        self._waiting = False  # for the response to a level
        self._early: dict[str, Any] = {}  # other data that came before that response

    def __iter__(self) -> "Staircase":
        return self

    def __next__(self) -> Any:
        if self._waiting and not self.session.done:  # the last level got no response
            self.session.discard(extra=self._early)
            self._waiting, self._early = False, {}
        if self.finished:
            self.session.close()
            if (experiment := self.getExp()) is not None:
                experiment.loopEnded(self)
            raise StopIteration
        self.thisTrial, self.thisTrialN = self.session.ask(), self.session.count
        self._waiting, level = True, _level(self.thisTrial)
        if self.session.condition is None:
            return level
        condition = self._conditions[self.session.condition]
        for key, value in condition.items():
            self._add(f"{self.name}.{key}", value)
        return level, dict(condition)

    next = __next__

    def addResponse(self, result: Any, intensity: Any = None) -> None:
        """Record the outcome, and the level that was shown if it differed."""
        if not self._waiting:
            raise SessionError("No level is waiting for a response. Call next() first.")
        shown = intensity
        if intensity is not None and len(self.thisTrial) == 1:
            shown = dict.fromkeys(self.thisTrial, intensity)
        self.session.tell(result, shown=shown, extra=self._early)
        self._end_trial()

    def discard(self) -> None:
        """Record the trial as void. The loop gives its level again."""
        self.session.discard(extra=self._early)
        self._end_trial()

    def addOtherData(self, dataName: str, value: Any) -> None:
        """Add a column to this trial, before or after its response."""
        if self._waiting or not self.thisTrial:
            self._early[dataName] = value
        else:
            self.session.note({dataName: value})
        self._add(dataName, value)

    @property
    def finished(self) -> bool:
        """Set it to end the loop early."""
        return self._ended or self.session.done

    @finished.setter
    def finished(self, ended: bool) -> None:
        self._ended = bool(ended)

    @property
    def intensities(self) -> list[Any]:
        """The levels shown, and then the one that waits for a response."""
        designs = [trial.design for trial in self._counted] + [self.thisTrial] * self._waiting
        return list(map(_level, designs))

    @property
    def data(self) -> list[Any]:
        return [plain(trial.outcome) for trial in self._counted]

    @property
    def labels(self) -> list[str | None]:
        """The condition of each response in `data`."""
        return [trial.condition for trial in self._counted]

    @property
    def otherData(self) -> dict[str, list[Any]]:
        """Each added column, in line with `data`."""
        extras = [trial.extra for trial in self._counted]
        names = dict.fromkeys(name for extra in extras for name in extra)
        return {name: [extra.get(name) for extra in extras] for name in names}

    @property
    def paramEstimate(self) -> dict[str, Any]:
        """Each parameter's posterior mean. With conditions, such a dict for each label."""
        means = {label: h.estimate().mean for label, h in self.session.conditions.items()}
        return means or self.session.estimate().mean

    def setExp(self, exp: Any) -> None:
        self._experiment = weakref.ref(exp)  # it saves its files when it is dropped

    def getExp(self) -> Any:
        return self._experiment() if self._experiment else None

    def __reduce__(self) -> tuple[Any, ...]:
        """PsychoPy pickles its loops. Give it plain data, which opens without lindley."""
        return SimpleNamespace, (), {name: getattr(self, name) for name in _SAVED}

    @property
    def _counted(self) -> list[Trial]:
        return [trial for trial in self.session.rows if trial.status == "counted"]

    def _end_trial(self) -> None:
        trial = self.session.rows[-1]
        self.thisTrial, self._waiting, self._early = plain(trial.design), False, {}
        if len(trial.design) == 1:
            self._add(f"{self.name}.intensity", _level(trial.design))
        if trial.status == "counted":
            self._add(f"{self.name}.response", trial.outcome)

    def _add(self, column: str, value: Any) -> None:
        if (experiment := self.getExp()) is not None:
            experiment.addData(column, value)


def _level(design: dict[str, Any]) -> Any:
    return plain(next(iter(design.values())) if len(design) == 1 else design)


def _by_label(
    policy: Any, conditions: Sequence[Mapping[str, Any]] | None
) -> dict[str, Mapping[str, Any]]:
    if conditions is None:
        return {label: {"label": label} for label in policy} if isinstance(policy, Mapping) else {}
    found = {str(c["label"]): c for c in conditions if isinstance(c, Mapping) and "label" in c}
    if not found or len(found) < len(conditions):
        raise SessionError(
            f"Each condition must be a dict with a 'label' of its own, not {conditions!r:.80}."
        )
    if isinstance(policy, Mapping) and policy.keys() != found.keys():
        raise SessionError(f"The policies are for {list(policy)}, but the labels {list(found)}.")
    return found
