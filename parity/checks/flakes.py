"""Fields that vary between runs on one machine, and the redaction that would hold them still."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from parity.base.jsontext import JsonError, dump, parse, strings_in
from parity.base.tomlkeys import toml_value
from parity.model.artifact import STREAMS, Record
from parity.model.case import Case, variables_in
from parity.model.findings import MOST_PER_FIELD, Difference, Finding, describe, differences
from parity.model.textdiff import common_prefix

_VALUE = re.compile(r"[\w.:+-]*")
_MOST_PATTERNS = 5


def varying(scope: str, case: Case, runs: Sequence[Record]) -> Iterator[tuple[Finding, bool]]:
    """Each field of one case that varies, and whether `compare` would read that field."""
    if all(run.stands_aside for run in runs):
        return
    compared = {f"run{number}": _compared(case, run) for number, run in enumerate(runs, 1)}
    found = [(d, True) for d in islice(differences(compared), MOST_PER_FIELD)]
    varied = {difference.keys[:2] for difference, _ in found}
    for stream in STREAMS:
        is_masked = stream in runs[0].wildcards or f"{stream}_like" in case.expect
        is_masked |= bool(variables_in(case.expect))
        if not is_masked and varied.isdisjoint(
            [("comparable", stream), ("comparable", f"{stream}Json")]
        ):
            texts = {side: run.normalized(stream) for side, run in zip(compared, runs, strict=True)}
            found += [(d, False) for d in differences(texts, f"{stream}Normalized")]
    reordered: set[str] = set()
    for difference, is_compared in found:
        entry = _reordered(difference, case, runs)
        if entry in reordered:
            continue
        reordered.update([entry] if entry else [])
        advice = _advice(difference, case)
        if entry:
            entries = toml_value([*case.unordered, entry])
            advice = f". Its order varies. Suggested, in the case: unordered = {entries}"
        (first, value), *rest = difference.values.items()
        other = next(pair for pair in rest if any(differences({"a": value, "b": pair[1]})))
        pair = Difference(difference.path, dict([(first, value), other]))
        finding = describe("flake", scope, runs[0].id, pair, "varies between runs")
        yield replace(finding, text=finding.text + advice), is_compared


def _compared(case: Case, record: Record) -> dict[str, Any]:
    return {
        "outcome": record.outcome,
        "exitCode": case.as_expected(record.exit_code),
        "comparable": record.comparable,
        "shape": to_builtins(record.shape),
    }


def _reordered(difference: Difference, case: Case, runs: Sequence[Record]) -> str | None:
    """The entry of `unordered` that this difference calls for. Numbers may vary as well."""
    keys, values = difference.keys, list(difference.values.values())
    if keys[:2] == ("comparable", "stdoutJson"):
        documents = [run.comparable.get("stdoutJson") for run in runs]
    elif keys[:1] == ("comparable",) and keys[1] in STREAMS:
        with suppress(JsonError):
            documents = [parse(str(text)) for text in values]
            first = next(differences(dict(zip(difference.values, documents, strict=True))), None)
            if first and keys[1] == "stdout":
                return _reordered_array(documents, first.keys, is_lines=False)
        lines = [str(text).splitlines() for text in values]
        return str(keys[1]) if keys[1] not in case.unordered and _is_shuffled(lines) else None
    else:
        return None
    return _reordered_array(documents, keys[2:], is_lines=case.json == "lines")


def _reordered_array(values: list[Any], keys: Sequence[str | int], *, is_lines: bool) -> str | None:
    """The outermost one on the way to a value that differs."""
    for depth, key in enumerate(keys):
        if isinstance(key, int) and _is_shuffled([[dump(i).decode() for i in v] for v in values]):
            steps = keys[is_lines:depth]
            return "stdout" if is_lines and not depth else "$" + "".join(map(_query_step, steps))
        try:
            values = [value[key] for value in values]
        except LookupError:
            break
    return None


def _is_shuffled(lists: Sequence[list[str]]) -> bool:
    plainer = [[re.sub(r"\d+", "0", item) for item in items] for items in lists]
    return any(
        any(items != each[0] for items in each) and all(sorted(i) == sorted(each[0]) for i in each)
        for each in (lists, plainer)
    )


def _advice(difference: Difference, case: Case) -> str:
    values, tested = list(difference.values.values()), list(strings_in(list(case.expect.values())))
    match difference.keys:
        case ("comparable", "stdoutJson", _, *_):
            if not all(isinstance(value, str | int | float) for value in values):
                return ""  # a key that comes and goes is not a value to mask
            if "stdout_json" in case.expect or not set(values).isdisjoint(tested):
                return ""
            query = "$" + "".join(map(_query_step, difference.keys[2:]))
            return f". Suggested: [[redact]] json_path = {toml_value(query)}"
        case ("comparable", "stdout" | "stderr" | "stdoutJson" | "files", *_) | ():
            if (patterns := _patterns(values)) and _erases("|".join(patterns), values, tested):
                return ". Put `[..]` for what varies, in a `like` expectation"
            if patterns:
                return f". Suggested: [[redact]] pattern = {toml_value('|'.join(patterns))}"
    return ""


def _erases(pattern: str, texts: Sequence[str], tested: Sequence[str]) -> bool:
    """Whether it would also hide a steady word, or a text that the case expects."""
    regex = re.compile(pattern, re.MULTILINE)
    steady = set.intersection(*(set(regex.findall(text)) for text in texts))
    redacted = [regex.sub("\0", text) for text in texts]
    return any(not re.search(r"\d", word) for word in steady) or any(
        part in text and part not in rest
        for text, rest in zip(texts, redacted, strict=True)
        for part in tested
    )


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
