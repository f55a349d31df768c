"""Holding one platform's results against the suite's expectations."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from parity.base.display import quote, visible
from parity.base.jsontext import JsonError, map_strings
from parity.checks.mcp_status import mcp_status
from parity.checks.soundness import flaws, last_words
from parity.model.artifact import STREAMS, Artifact, Record, Step
from parity.model.differ import MISSING, MOST_PER_FIELD, child_path, differing
from parity.model.finding import Finding
from parity.observe.observation import Observer
from parity.observe.output import fold


def check_baseline(artifact: Artifact) -> list[Finding]:
    pairs = zip(artifact.sequence, artifact.cases, strict=True)
    return [finding for step, record in pairs for finding in check_case(artifact, step, record)]


def check_case(artifact: Artifact, step: Step, record: Record) -> Iterator[Finding]:
    if record.outcome == "skipped":
        return
    scope, expected = artifact.label, step["expected"]
    unsound = [Finding(scope, record.id, "", flaw) for flaw in flaws(record)]
    if record.outcome != "exited":
        yield from unsound
        return

    def unequal(path: str, wanted: Any, actual: Any) -> list[Finding]:
        return differing(scope, record.id, path, {"expected": wanted, "actual": actual})

    for finding in unequal("exitCode", step["expectedExitCode"], record.exit_code):
        meaning = mcp_status(record) if "mcp" in step else ""
        yield Finding(scope, record.id, finding.path, finding.text + meaning + last_words(record))
    yield from unsound  # after the exit code, which is often their cause
    for stream, text in ("stdout", record.stdout_normalized), ("stderr", record.stderr_normalized):
        if f"{stream}Exact" in expected:
            yield from unequal(stream, _as_normalized(expected[f"{stream}Exact"], whole=True), text)
        for wanted in expected.get(f"{stream}Includes", ()):
            if _as_normalized(wanted) not in text:
                problem = f"does not include {quote(wanted)} (actual={quote(text)})"
                yield Finding(scope, record.id, stream, problem)
    if "stderrCode" in expected:
        code = record.failure.code if record.failure else MISSING
        yield from unequal("failure.code", expected["stderrCode"], code)
    try:
        if "stdoutJson" in expected:
            actual = record.comparable.get("stdoutJson", MISSING)
            if actual is MISSING:
                actual = Observer.of(artifact).projected_json(record)
            literal = map_strings(expected["stdoutJson"], fold)
            yield from unequal("stdoutJson", literal, actual)
        if "stdoutSchema" in expected:
            yield from _schema_findings(artifact, record, expected["stdoutSchema"])
    except JsonError as error:
        if not any(str(error) in problem for problem in record.problems):
            yield Finding(scope, record.id, "stdout", str(error))
    yield from _shape_findings(artifact, record)


def _as_normalized(wanted: str, *, whole: bool = False) -> str:
    """An expectation as the normalizer would leave it; otherwise it could never be met."""
    lines = fold(wanted).split("\n")
    text = "\n".join([*(line.rstrip(" \t") for line in lines[:-1]), lines[-1]])
    return text.strip(" \t\n") if whole else text


def _schema_findings(artifact: Artifact, record: Record, schema: Any) -> Iterator[Finding]:
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry: a $ref must never send a check to the network.
    validator = validator_for(schema)(schema, registry=Registry())
    value = Observer.of(artifact).output(record, "stdout").json(redacted=False)
    value = _with_floats(value)
    documents = [("stdoutJson", value)]
    if record.view and record.view.json == "lines":
        documents = [(f"stdoutJson[{index}]", line) for index, line in enumerate(value)]
    errors = ((path, e) for path, document in documents for e in validator.iter_errors(document))
    try:
        for path, error in islice(errors, MOST_PER_FIELD):
            for key in error.absolute_path:
                path = child_path(path, key)
            message = error.message
            if len(message) > 200:
                message = f"{message[:80]} ... {message[-110:]}"
            yield Finding(artifact.label, record.id, path, f"breaks its schema: {visible(message)}")
    except (Unresolvable, ArithmeticError, TypeError) as error:
        problem = f"could not be held against its schema: {visible(str(error))[:200]}"
        yield Finding(artifact.label, record.id, "stdoutJson", problem)


def _with_floats(value: Any) -> Any:
    """A schema's bounds are floats, which jsonschema cannot mix with exact decimals."""
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value


def _shape_findings(artifact: Artifact, record: Record) -> Iterator[Finding]:
    if record.shape is None or artifact.policy is None:
        return
    if record.paths_printed:
        yield Finding(
            artifact.label,
            record.id,
            "shape",
            f"cannot be compared: the case prints the path {record.paths_printed[0]}, which has "
            "backslashes on Windows. Drop shape_parity from this case",
        )
        return
    rule = artifact.policy.shape
    for stream in STREAMS if rule.require_zero else ():
        counts = getattr(record.shape, stream)
        actual = {"backslashCount": counts.backslash_count}
        if not (rule.native_newlines and artifact.platform == "win32"):
            actual["crlfCount"] = counts.crlf_count
        sides = {"expected": dict.fromkeys(actual, 0), "actual": actual}
        yield from differing(artifact.label, record.id, f"shape.{stream}", sides)
