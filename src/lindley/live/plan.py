"""A session's plan: all that is fixed before its first trial. It is the header of its log."""

import dataclasses
import hashlib
import numbers
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lindley import limits
from lindley.errors import LindleyError, LogError, SessionError, SettingError
from lindley.live import log
from lindley.live.digest import digest
from lindley.live.policy import Policy
from lindley.live.stopping import Stop
from lindley.version import __version__


@dataclass(frozen=True)
class Plan:
    """The policy and length of each condition. A plain session has one condition, named None."""

    policies: dict[str | None, Policy]
    trials: dict[str | None, int]
    seed: int
    participant: str | None
    stop: Stop | None

    def __post_init__(self) -> None:
        limits.hold_whole(self, seed=(0, limits.SEED))
        if isinstance(self.participant, numbers.Integral):
            object.__setattr__(self, "participant", str(self.participant))
        if not isinstance(self.participant, str | None):
            raise SettingError(f"participant must be text, not {self.participant!r:.80}.")
        if not isinstance(self.stop, Stop | None):
            raise SettingError(f"stop must be a lindley.Stop, not {self.stop!r:.80}.")
        if self.stop:
            for name, policy in self.policies.items():
                self.stop.require_fit(policy, self.trials[name])

    @classmethod
    def make(
        cls, policy: Any, trials: int | None, seed: int | None, participant: Any, stop: Stop | None
    ) -> "Plan":
        policies = _policies(policy)
        lengths = {name: policy.horizon(trials) for name, policy in policies.items()}
        seed = secrets.randbits(32) if seed is None else seed
        return cls(policies, lengths, seed, participant, stop)

    def turn(self, condition: str | None, trial: int) -> tuple[int, bytes]:
        """When a condition's trial comes: conditions run in rounds, each shuffled by the seed."""
        lot = f"{self.seed} {trial} {condition}".encode(errors="replace")
        return trial, hashlib.sha256(lot).digest()

    def header(self) -> dict[str, Any]:
        return {
            "format": log.FORMAT,
            "version": log.VERSION,
            "participant": self.participant,
            "conditions": [
                {"name": name, "policy": digest(policy), "trials": self.trials[name]}
                for name, policy in self.policies.items()
            ],
            "seed": self.seed,
            "stop": self.stop and dataclasses.asdict(self.stop),
            "writer": f"lindley {__version__}",
            "started_at": log.now(),
        }

    @classmethod
    def resume(
        cls, header: dict[str, Any], path: os.PathLike[str], policy: Any, **given: Any
    ) -> "Plan":
        """The plan in a log's header. Raises unless the policy and the settings given agree."""
        policies, logged = _policies(policy), {c["name"]: c for c in header["conditions"]}
        cure = "It was left as it is. For a new experiment, name another log."
        if policies.keys() != logged.keys():
            raise LogError(f"{path} has {_listed(logged)}, not {_listed(policies)}. {cure}")
        if any(digest(policies[name]) != logged[name]["policy"] for name in logged):
            raise LogError(f"{path} belongs to another policy. {cure}")
        try:
            trials = {name: policies[name].horizon(logged[name]["trials"]) for name in logged}
            stop = Stop(**header["stop"]) if header.get("stop") else None
            plan = cls(policies, trials, header.get("seed", 0), header["participant"], stop)
        except (LindleyError, TypeError) as error:
            raise LogError(f"{path} is damaged, in its header: {error}") from None
        given = {name: value for name, value in given.items() if value is not None}
        if "trials" in given:
            given["trials"] = {name: p.horizon(given["trials"]) for name, p in policies.items()}
        wanted = dataclasses.replace(plan, **given)
        for name in given:
            old, new = getattr(plan, name), getattr(wanted, name)
            if old != new:
                if name == "trials":
                    old, new = (", ".join(map(str, set(x.values()))) for x in (old, new))
                raise LogError(f"{path} was started with {name} {old}, not {new}. {cure}")
        return plan


def _policies(given: Any) -> dict[str | None, Policy]:
    policies = dict(given) if isinstance(given, Mapping) else {None: given}
    for policy in policies.values():
        if not isinstance(policy, Policy):
            raise SessionError(
                f"A session needs a policy, not {policy!r:.80}. Read one with lindley.load(path)."
            )
    if isinstance(given, Mapping):
        limits.whole("The number of conditions", len(given), limits.CONDITIONS)
        if not all(isinstance(name, str) and name for name in given):
            raise SessionError(f"Conditions must be named by text, not {list(given)!r:.80}.")
    return policies


def _listed(conditions: Mapping[str | None, Any]) -> str:
    return "no conditions" if None in conditions else f"the conditions {list(conditions)}"
