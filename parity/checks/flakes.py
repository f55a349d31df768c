"""Fields that vary between runs on one machine, and the redaction that would hold them still."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from parity.model.artifact import STREAMS, Record
from parity.model.differ import MOST_PER_FIELD, Difference, describe, differences
from parity.model.finding import Finding
from parity.model.textdiff import common_prefix

_JSON_FIELD = "comparable.stdoutJson"
_VALUE = re.compile(r"[\w.:+-]*")
_MOST_PATTERNS = 5


def varying(scope: str, runs: Sequence[Record]) -> Iterator[tuple[Finding, bool]]:
    """Each field of one case that varies, and whether `compare` would read that field."""
    compared = {f"run{number}": _compared(run) for number, run in enumerate(runs, 1)}
    found = [(d, True) for d in islice(differences(compared), MOST_PER_FIELD)]
    for stream in STREAMS:
        if not any(difference.path.startswith(f"comparable.{stream}") for difference, _ in found):
            texts = {
                side: getattr(run, f"{stream}_normalized")
                for side, run in zip(compared, runs, strict=True)
            }
            found += [(d, False) for d in differences(texts, f"{stream}Normalized")]
    for difference, is_compared in found:
        (first, value), *rest = difference.values.items()
        other = next(pair for pair in rest if any(differences({"a": value, "b": pair[1]})))
        pair = Difference(difference.path, dict([(first, value), other]))
        finding = describe(scope, runs[0].id, pair, "varies between runs")
        yield replace(finding, text=finding.text + _advice(difference)), is_compared


def _compared(record: Record) -> dict[str, Any]:
    return {
        "outcome": record.outcome,
        "exitCode": record.exit_code,
        "comparable": record.comparable,
        "shape": to_builtins(record.shape),
    }


def _advice(difference: Difference) -> str:
    path, values = difference.path, list(difference.values.values())
    if path.startswith(_JSON_FIELD) and path != _JSON_FIELD:
        if any(not isinstance(v, str | int | float) for v in values):
            return ""  # a key that comes and goes is not a value to mask
        steps = re.sub(
            r'\["(?:[^"\\]|\\.)*"\]|\[\d+\]|\.[\w$-]+', _query_step, path[len(_JSON_FIELD) :]
        )
        return f". Suggested: [[redact]] json_path = {_toml('$' + steps)}"
    if path.startswith(("comparable.std", "comparable.files", "std")) and (
        patterns := _patterns(values)
    ):
        return f". Suggested: [[redact]] pattern = {_toml('|'.join(patterns))}"
    return ""


def _query_step(step: re.Match[str]) -> str:
    text = step.group()
    if text[1:-1].isdecimal() and text[0] == "[":
        return "[*]"
    return f'["{text[1:]}"]' if text[0] == "." and not text[1:].isidentifier() else text


def _toml(text: str) -> str:
    return json.dumps(text) if "'" in text else f"'{text}'"


def _patterns(texts: list[Any]) -> list[str]:
    """A pattern for each word that varies, tied to the text before it. None if it would not do."""
    patterns: list[str] = []
    while all(isinstance(text, str) for text in texts) and len(patterns) < _MOST_PATTERNS:
        other = next((text for text in texts if text != texts[0]), None)
        if other is None:
            return patterns
        at = common_prefix(texts[0], other)
        lead = texts[0][max(0, at - 200) : at]
        word = _VALUE.match(lead[::-1])
        before = lead[: len(lead) - len(word.group() if word else "")].rpartition("\n")[2]
        # Leave out what an earlier pattern masks, and digits, which may vary on another day.
        anchor = re.split(r"[\d\0/]", before)[-1][-12:]
        pattern = (f"(?<={re.escape(anchor)})" if anchor else "^") + r"[\w.:+-]+"
        if pattern in patterns:
            break
        patterns.append(pattern.replace("\\ ", " "))
        texts = [re.sub(pattern, "\0", text, flags=re.MULTILINE) for text in texts]
    return []
