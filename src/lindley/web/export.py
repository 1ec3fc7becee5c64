"""Export a policy for the browser: a questionnaire page, a script and a module."""

import base64
import dataclasses
import html
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from lindley import limits
from lindley.errors import PolicyFileError, SettingError
from lindley.live import policy_file
from lindley.live.digest import digest
from lindley.live.network_policy import NetworkPolicy
from lindley.live.plan import Plan
from lindley.live.policy import Policy
from lindley.live.stopping import Stop
from lindley.live.wording import Wording
from lindley.version import __version__
from lindley.web.bundle import bundle
from lindley.web.folder import write

_HERE = Path(__file__).parent
_INSTRUCTIONS = "Answer each question in turn. If you make a slip, you can undo it."


def export(
    policy: Policy,
    folder: str | os.PathLike[str],
    *,
    question: str | None = None,
    answers: Sequence[str] | None = None,
    title: str | None = None,
    instructions: str | None = None,
    trials: int | None = None,
    stop: Stop | None = None,
    overwrite: bool = False,
) -> Path:
    """Write `index.html`, `policy.js` and `policy.mjs` to a folder, and return the page's path.

    Args:
        question: A template, such as "{amount} now, or 100 in {delay:duration}?".
        answers: A template for each outcome, from the least. Both default to the policy's own.
        title: The page's heading.
        instructions: Plain text for the first screen. A blank line starts a paragraph.
        trials: The length of the experiment, if it is not the policy's own horizon.
        stop: A rule that may end it early. Both are the defaults of `new Session()`.
        overwrite: Replace even files that an export did not write, or that were edited since.
    """
    if not isinstance(policy, NetworkPolicy):
        raise PolicyFileError(
            f"Only a trained policy can be exported, not {policy!r:.80}. "
            "Make one with lindley.train(model), or read one with lindley.load(path)."
        )
    Wording(policy, question, answers)  # a fault is found now, and not by a participant
    plan = Plan.make(policy, trials, 0, None, stop)
    settings = {
        "question": question,
        "answers": answers or None,
        "trials": None if trials is None else plan.trials[None],
        "stop": stop and dataclasses.asdict(stop),
    }
    runtime, data = bundle(_HERE / "runtime/main.js"), _literal(_data(policy, settings))
    banner = f"// A design policy and its runtime, from lindley {__version__} (MIT licence).\n"
    names = "{ Session, policy, wording, LindleyError }"
    texts = {
        "index.html": _page(title, instructions),
        "policy.js": f"{banner}{runtime}.publish({data});\n",
        "policy.mjs": f"{banner}export const {names} = {runtime}.main({data});\n",
    }
    write(Path(folder), texts, overwrite)
    return Path(folder, "index.html")


def _data(policy: NetworkPolicy, settings: dict[str, Any]) -> dict[str, Any]:
    """The policy's file, without the record of its training, and what a session needs besides."""
    packed = policy_file.packed_weights(policy)
    record = {"wording": policy.record.get("wording") or None}
    return {
        "header": policy_file.describe(policy) | {"record": record},
        "digest": digest(policy),
        "settings": settings,
        "limits": {
            "trials": limits.TRIALS,
            "conditions": limits.CONDITIONS,
            "seed": limits.SEED,
            "log": limits.LOG_BYTES,
        },
        "writer": f"lindley {__version__} (JavaScript)",
        "packed": {name: base64.b64encode(data).decode() for name, data in packed.items()},
    }


def _literal(data: Any) -> str:
    """Data as an ASCII expression that is safe inside a script tag.

    It goes through JSON.parse, because an object literal would take `__proto__` as an order.
    """
    text = json.dumps(json.dumps(data, allow_nan=False, separators=(",", ":")))
    return "JSON.parse({})".format(text.replace("<", "\\u003c"))


def _page(title: str | None, instructions: str | None) -> str:
    for name, text in {"title": title, "instructions": instructions}.items():
        if not isinstance(text, str | None):
            raise SettingError(f"{name} must be text, not {text!r:.80}.")
    paragraphs = re.split(r"\n\s*\n", (instructions or _INSTRUCTIONS).strip())
    return Template((_HERE / "page/index.html").read_text("utf-8")).substitute(
        title=_escaped(title or "Questionnaire"),
        instructions="".join(f"<p>{_escaped(text)}</p>" for text in paragraphs),
        style=(_HERE / "page/style.css").read_text("utf-8"),
        script=f"{bundle(_HERE / 'page/main.js')}.main();",
    )


def _escaped(text: str) -> str:
    return html.escape("\n".join(text.splitlines()))
