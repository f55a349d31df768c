"""Holding a new build's results against an old build's."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from parity.base.jsontext import JsonError, type_name
from parity.checks.agreement import code_findings
from parity.checks.soundness import run_flaws
from parity.model.artifact import STREAMS, Artifact, Record
from parity.model.differ import MISSING, MOST_PER_FIELD, child_path, differing
from parity.model.finding import Finding
from parity.observe.observation import Observer

SCOPE = "drift"
_STARTS_AS_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{\["])')


def check_builds(old: Artifact, new: Artifact, stable: set[str]) -> Iterator[Finding]:
    """The new build's own baseline is checked apart from this."""
    earlier = {record.id: record for record in old.cases}
    for after in new.cases:
        if (before := earlier.get(after.id)) is None:
            continue
        for flaw in run_flaws(before):
            text = f"has nothing to be compared with, because the old build {flaw}"
            yield Finding(SCOPE, after.id, "", text, sides=("old",))
        if run_flaws(before) or before.outcome != "exited" or after.outcome != "exited":
            continue
        records = {"old": before, "new": after}
        yield from differing(
            SCOPE, after.id, "exitCode", {s: r.exit_code for s, r in records.items()}
        )
        yield from code_findings(SCOPE, after.id, records)
        for stream in STREAMS:
            olds, news = _document(old, before, stream), _document(new, after, stream)
            changes = structure_changes([olds], [news], f"{stream}Json")
            for path, text in islice(changes, MOST_PER_FIELD):
                yield Finding(SCOPE, after.id, path, text)
        if after.id in stable:
            values = {side: _values(a, records[side]) for side, a in (("old", old), ("new", new))}
            yield from differing(SCOPE, after.id, "comparable", values)


def _values(artifact: Artifact, record: Record) -> dict[str, Any]:
    """What a stable case holds equal. JSON is compared as JSON, declared or not."""
    values = {field: value for field, value in record.comparable.items() if field != "failure"}
    if "stdout" in values and _document(artifact, record, "stdout") is not MISSING:
        values["stdoutJson"] = Observer.of(artifact).projected_json(record)
        del values["stdout"]
    return values


def _document(artifact: Artifact, record: Record, stream: str) -> Any:
    """The stream's whole JSON. A bare `10` counts only where the case declares JSON."""
    try:
        value = Observer.of(artifact).output(record, stream).json(redacted=False)
    except JsonError:
        return MISSING
    declared = stream == "stdout" and "stdoutJson" in record.comparable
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
    observer = Observer.of(artifact)
    judged = {finding.case for finding in artifact.baseline or ()}
    for record in artifact.cases:
        if record.id in judged or not _STARTS_AS_JSON.match(record.stdout_normalized):
            continue
        try:
            observer.output(record, "stdout").json(redacted=False)
        except JsonError as error:
            hint = '. For JSON Lines, set json = "lines"' * ("text after" in str(error))
            yield Finding(artifact.label, record.id, "stdout", f"{error}{hint}")
