"""Holding a new build's results against an old build's."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from parity.base.jsontext import JsonError, type_name
from parity.checks.agreement import code_findings
from parity.checks.baseline import run_flaws
from parity.model.artifact import STREAMS, Artifact
from parity.model.findings import MISSING, MOST_PER_FIELD, Finding, child_path, differing
from parity.observe.observation import Observation

SCOPE = "drift"
_STARTS_AS_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{\["])')


def check_builds(old: Artifact, new: Artifact, stable: set[str]) -> Iterator[Finding]:
    """The new build's own baseline is checked apart from this."""
    earlier = {case.id: Observation(old, case, record) for case, record in old.results()}
    for case, record in new.results():
        if (before := earlier.pop(case.id, None)) is None:
            continue
        for flaw in (broken := run_flaws(before.record)):
            text = f"has nothing to be compared with, because the old build {flaw}"
            yield Finding("run", SCOPE, case.id, "", text, sides=("old",))
        if broken or before.record.outcome != "exited" or record.outcome != "exited":
            continue
        seen = {"old": before, "new": Observation(new, case, record)}
        records = {"old": before.record, "new": record}
        codes = {side: each.exit_code for side, each in records.items()}
        yield from differing("difference", SCOPE, case.id, "exitCode", codes)
        yield from code_findings(SCOPE, case.id, records)
        for stream in STREAMS:
            olds, news = ([_document(side, stream)] for side in seen.values())
            for path, text in islice(
                structure_changes(olds, news, f"{stream}Json"), MOST_PER_FIELD
            ):
                yield Finding("difference", SCOPE, case.id, path, text)
        if case.id in stable:
            values = {side: _values(each) for side, each in seen.items()}
            yield from differing("difference", SCOPE, case.id, "comparable", values)


def _values(seen: Observation) -> dict[str, Any]:
    """What a stable case holds equal. JSON is compared as JSON, declared or not."""
    values = {field: value for field, value in seen.record.comparable.items() if field != "failure"}
    if "stdout" in values and _document(seen, "stdout") is not MISSING:
        values["stdoutJson"] = seen.projected_json
        del values["stdout"]
    return values


def _document(seen: Observation, stream: str) -> Any:
    """The stream's whole JSON. A bare `10` counts only where the case declares JSON."""
    try:
        value = seen.output(stream).json(redacted=False)
    except JsonError:
        return MISSING
    declared = stream == "stdout" and "stdoutJson" in seen.case.compared
    return value if declared or isinstance(value, dict | list) else MISSING


def structure_changes(
    olds: Sequence[Any], news: Sequence[Any], path: str
) -> Iterator[tuple[str, str]]:
    """Added, missing and retyped keys. Array items are pooled: order and length are free."""
    old_types, new_types = _types(olds), _types(news)
    if old_types != new_types:
        verb = "is retyped"
        if ("absent" in old_types) != ("absent" in new_types):
            verb = "is added" if "absent" in old_types else "is missing"
        yield path, f"{verb} (old={'|'.join(old_types)} new={'|'.join(new_types)})"
    old_objects, new_objects = ([v for v in side if isinstance(v, dict)] for side in (olds, news))
    if old_objects and new_objects:
        for key in dict.fromkeys(key for value in old_objects + new_objects for key in value):
            before, after = (
                [v.get(key, MISSING) for v in side] for side in (old_objects, new_objects)
            )
            yield from structure_changes(before, after, child_path(path, key))
    old_items, new_items = (
        [i for v in side if isinstance(v, list) for i in v] for side in (olds, news)
    )
    if old_items and new_items:  # an empty array says nothing about its items
        yield from structure_changes(old_items, new_items, f"{path}[*]")


def _types(values: Sequence[Any]) -> list[str]:
    return sorted({"absent" if value is MISSING else type_name(value) for value in values})


def undeclared_json_findings(artifact: Artifact) -> Iterator[Finding]:
    """Output that starts as JSON must be JSON, even where the case expects nothing of it."""
    judged = {finding.case for finding in artifact.baseline or ()}
    for case, record in artifact.results():
        if record.id in judged or not _STARTS_AS_JSON.match(record.stdout_normalized):
            continue
        try:
            Observation(artifact, case, record).output("stdout").json(redacted=False)
        except JsonError as error:
            hint = '. For JSON Lines, set json = "lines"' * (error.kind == "trailing")
            yield Finding("run", artifact.label, record.id, "stdout", f"{error}{hint}")
