"""The words of a trial: a question and labels for its answers, filled in from the design.

A template is text with placeholders such as `{amount}` or `{delay:duration}`. A placeholder's name
is looked up in a table of the design's values: nothing is ever evaluated.
"""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from lindley.errors import SettingError
from lindley.live.fields import Field, Ordered, Real, is_number
from lindley.live.policy import Policy
from lindley.live.table import cells

_TOKEN = re.compile(r"\{\{|\}\}|\{(?P<name>[^{}:]*)(?::(?P<style>[^{}]*))?\}|[{}]")
_NUMBER_STYLE = re.compile(r"(?P<commas>,?)(?:\.(?P<decimals>[0-9])f)?")
_DIGITS = 6  # significant, of a number on a continuum
_SPANS = (("year", 365, np.inf), ("month", 30, 23), ("week", 7, 52))  # its days, and the most
_DAYS = ("", "d", "day", "days")


class Wording:
    """How a policy's trials are put to a person.

    Args:
        question: A template. By default the policy's own, or else a list of the fields.
        answers: A template for each outcome, from the least. By default the policy's own, if any.
    """

    def __init__(
        self, policy: Policy, question: str | None = None, answers: Sequence[str] | None = None
    ) -> None:
        own = getattr(policy, "record", {}).get("wording") or {}
        if not isinstance(own, Mapping):
            raise SettingError(f"A policy's wording is a question and answers, not {own!r:.80}.")
        self._space, outcomes = policy.space, policy.outcome_space
        self._question = own.get("question") if question is None else question
        labels = answers or own.get("answers") or []
        count = outcomes.high - outcomes.low + 1 if outcomes.discrete and not outcomes.shape else 0
        if labels and (not isinstance(labels, list | tuple) or len(labels) != count):
            raise SettingError(
                f"Give one answer for each outcome, in order, or none. The outcome is {outcomes}, "
                f"and the answers are {labels!r:.80}."
            )
        self._answers = {int(outcomes.low) + i: label for i, label in enumerate(labels)}
        self._styles: dict[str, list[str]] = {name: [] for name in self._space.fields}
        for template in [*labels] if self._question is None else [self._question, *labels]:
            self._study(template)

    def shown(self, design: Mapping[str, Any]) -> dict[str, Any]:
        """The design with its numbers rounded as they are printed, for `tell(shown=...)`."""
        fields = self._space.fields
        return {name: _rounded(design[name], fields[name], self._styles[name]) for name in fields}

    def question(self, design: Mapping[str, Any]) -> str:
        if self._question is not None:
            return self._fill(self._question, design)
        return ", ".join(
            f"{name}: {_text(value)} {getattr(self._space.fields[name], 'unit', '')}".rstrip()
            for name, value in self.shown(design).items()
        )

    def answers(self, design: Mapping[str, Any]) -> dict[int, str]:
        """The label of each outcome, if they have labels."""
        return {outcome: self._fill(label, design) for outcome, label in self._answers.items()}

    def _fill(self, template: str, design: Mapping[str, Any]) -> str:
        values = _placeholders(self.shown(design))

        def text(token: re.Match[str]) -> str:
            if token["name"] is None:
                return token[0][0]
            return _text(values[token["name"]][1], token["style"] or "")

        return _TOKEN.sub(text, template)

    def _study(self, template: Any) -> None:
        """Check a template before the first trial, and note the style of each field in it."""
        if not isinstance(template, str):
            raise SettingError(f"A question or an answer must be text, not {template!r:.80}.")
        space = self._space
        known = _placeholders(space.to_python(np.zeros(space.size)))
        for token in _TOKEN.finditer(template):
            name, style = token["name"], token["style"] or ""
            if token[0] in ("{{", "}}"):
                continue
            fault: str | None
            if name is None:
                fault = f"it is not part of a placeholder. To print it, write {token[0] * 2}"
            elif name not in known:
                fault = f"the names are {', '.join(known):.200}"
            else:
                owner, value = known[name]
                self._styles[owner].append(style)
                fault = _style_fault(style, value, space.fields[owner])
            if fault:
                raise SettingError(f"Cannot fill in {token[0]} in {template!r:.200}: {fault}.")


def duration(days: float) -> str:
    """Days as whole years of 365, months of 30 or weeks if they are exactly so, or else as days."""
    for unit, length, most in _SPANS:
        if days % length == 0 and 0 < days / length <= most:
            return _amount(days / length, unit)
    return _amount(days, "day")


def _amount(count: float, unit: str) -> str:
    return f"{_text(count)} {unit}{'' if count == 1 else 's'}"


def _placeholders(design: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
    """The field and value behind each name. A row's column goes by its bare name too."""
    columns: dict[str, list[tuple[str, Any]]] = {}
    named: dict[str, tuple[str, Any]] = {}
    for field, value in design.items():
        named |= {name: (field, cell) for name, cell in [(field, value), *cells(field, value)]}
        for name, cell in value.items() if isinstance(value, dict) else ():
            named[f"{field}.{name}"] = field, cell
            columns.setdefault(name, []).append((field, cell))
    return {name: found[0] for name, found in columns.items() if len(found) == 1} | named


def _style_fault(style: str, value: Any, field: Field) -> str | None:
    if style != "duration" and not _NUMBER_STYLE.fullmatch(style):
        return "the styles are duration, .2f for two decimals, and a comma for thousands"
    if style and not all(is_number(cell) for _, cell in cells("", value)):
        return "only numbers take a style"
    if style == "duration" and isinstance(field, Ordered) and field.unit not in _DAYS:
        return f"duration prints days, and the field's unit is {field.unit!r}"
    return None


def _decimals(style: str) -> int | None:
    found = _NUMBER_STYLE.fullmatch(style)
    return int(found["decimals"]) if found and found["decimals"] else None


def _rounded(value: Any, field: Field, styles: list[str]) -> Any:
    if not isinstance(field, Ordered):
        return value
    if isinstance(value, list):
        return [_rounded(item, field, styles) for item in value]
    decimals = [count for count in map(_decimals, styles) if count is not None]
    if styles and len(decimals) == len(styles):
        return round(value, max(decimals))
    if field.gridded or not isinstance(field, Real):
        return value
    size = min(abs(value), field.high - field.low)  # or a narrow range would collapse
    return round(value, _DIGITS - 1 - Decimal(str(size)).adjusted())


def _text(value: Any, style: str = "") -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{name}: {_text(cell, style)}' for name, cell in value.items())})"
    if isinstance(value, list):
        return f"({', '.join(_text(item, style) for item in value)})"
    if isinstance(value, str):
        return value
    if style == "duration":
        return duration(value)
    if _decimals(style) is not None:
        return format(value + 0, style)
    return format(int(value) if value % 1 == 0 and abs(value) < 1e16 else value, style)
