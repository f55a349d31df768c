"""Fields that vary between runs on one machine, and the redaction that would hold them still."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from parity.base.tomlkeys import toml_value
from parity.model.artifact import STREAMS, Record
from parity.model.findings import MOST_PER_FIELD, Difference, Finding, describe, differences
from parity.model.textdiff import common_prefix

_VALUE = re.compile(r"[\w.:+-]*")
_MOST_PATTERNS = 5


def varying(scope: str, runs: Sequence[Record]) -> Iterator[tuple[Finding, bool]]:
    """Each field of one case that varies, and whether `compare` would read that field."""
    compared = {f"run{number}": _compared(run) for number, run in enumerate(runs, 1)}
    found = [(d, True) for d in islice(differences(compared), MOST_PER_FIELD)]
    varied = {difference.keys[:2] for difference, _ in found}
    for stream in STREAMS:
        if varied.isdisjoint([("comparable", stream), ("comparable", f"{stream}Json")]):
            texts = {side: run.normalized(stream) for side, run in zip(compared, runs, strict=True)}
            found += [(d, False) for d in differences(texts, f"{stream}Normalized")]
    for difference, is_compared in found:
        (first, value), *rest = difference.values.items()
        other = next(pair for pair in rest if any(differences({"a": value, "b": pair[1]})))
        pair = Difference(difference.path, dict([(first, value), other]))
        finding = describe("flake", scope, runs[0].id, pair, "varies between runs")
        yield replace(finding, text=finding.text + _advice(difference)), is_compared


def _compared(record: Record) -> dict[str, Any]:
    return {
        "outcome": record.outcome,
        "exitCode": record.exit_code,
        "comparable": record.comparable,
        "shape": to_builtins(record.shape),
    }


def _advice(difference: Difference) -> str:
    values = list(difference.values.values())
    match difference.keys:
        case ("comparable", "stdoutJson", _, *_):
            if not all(isinstance(value, str | int | float) for value in values):
                return ""  # a key that comes and goes is not a value to mask
            query = "$" + "".join(map(_query_step, difference.keys[2:]))
            return f". Suggested: [[redact]] json_path = {toml_value(query)}"
        case ("comparable", "stdout" | "stderr" | "stdoutJson" | "files", *_) | ():
            if patterns := _patterns(values):
                return f". Suggested: [[redact]] pattern = {toml_value('|'.join(patterns))}"
    return ""


def _query_step(key: str | int) -> str:
    if isinstance(key, int):
        return "[*]"
    return f".{key}" if key.isidentifier() else f"[{json.dumps(key)}]"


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
