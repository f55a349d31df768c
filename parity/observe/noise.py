"""Stripping what the runtime writes to the CLI's streams, and nothing that the CLI writes."""

import re
from collections.abc import Sequence

from parity.policy import NoiseRule

_NODE_WARNING = re.compile(
    r"^\(node:\d+\) (?:\[DEP\d+\] )?(?:Deprecation|Experimental)Warning: [^\n]*(?:\n|\Z)"
    r"(?:\(Use `[^`\n]+ --trace-(?:warnings|deprecation) \.\.\.` "
    r"to show where the warning was created\)\r?(?:\n|\Z))?",
    re.MULTILINE,
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def strip_noise(text: str, stream: str, rules: Sequence[NoiseRule]) -> tuple[str, list[str]]:
    """The text without its noise, and each line that went."""
    stripped: list[str] = []
    if stream == "stderr" and "(node:" in text:
        for warning in _NODE_WARNING.findall(text):
            stripped += _LINE.findall(warning)
        text = _NODE_WARNING.sub("", text)
    if patterns := [
        re.compile(rule.pattern) for rule in rules if rule.stream in (stream, "either")
    ]:
        kept: list[str] = []
        for line in _LINE.findall(text):
            content = line.rstrip("\r\n")
            (stripped if any(p.search(content) for p in patterns) else kept).append(line)
        text = "".join(kept)
    return text, [line.rstrip("\r\n") for line in stripped]
