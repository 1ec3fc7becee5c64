"""Join ES modules into one expression, since a page opened from a file may not import any."""

import re
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[\w,\s]+\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:class|const|function) (\w+))", re.MULTILINE)
# Blank lines, indents and comments.
_SPACING = re.compile(r"^ *(?://.*|/\*\*.*|\*(?:/| .*)?)?\n|^ +|(?<=[;,]) // .*", re.MULTILINE)


def bundle(entry: Path) -> str:
    """JavaScript whose value is the exports of a module. Each module keeps its own scope."""
    parts: dict[str, str] = {}

    def include(name: str) -> None:
        source = _SPACING.sub("", entry.with_name(f"{name}.js").read_text("ascii"))
        for _, needed in _IMPORT.findall(source):
            if needed not in parts:
                include(needed)
        body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = modules.\2;", source))
        exports = ", ".join(_EXPORT.findall(source))
        parts[name] = f"modules.{name} = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n"

    include(entry.stem)
    lines = ['"use strict";', "const modules = {};\n", *parts.values()]
    return "\n".join(["(() => {", *lines, f"return modules.{entry.stem};", "})()"])
