"""Tables that describe one suite. They come out the same on every platform."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from parity.base.display import code_span, code_spans
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.features.reference.code_checks import expected_codes, locate_codes
from parity.features.reference.exports import read_export
from parity.model.artifact import STREAMS, Step
from parity.model.case import Case
from parity.report.model import Table
from parity.suite.contract import steps_of, view_of
from parity.suite.model import Suite
from parity.suite.project import Project


def _steps(suite: Suite) -> Iterator[tuple[Case, Step]]:
    """What `collect` runs, with one run for a whole sweep."""
    swept = set()
    for case in suite.cases:
        origin = suite.origins[case.id].id
        if not case.live and origin not in swept:
            step = steps_of(suite, [case], "linux")[0]
            if case.sweep:
                swept.add(origin)
                step["id"] = f"{origin}.*"
            yield case, step


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def sequence(project: Project, suite: Suite) -> Table:
    rows = []
    for number, (case, step) in enumerate(_steps(suite), 1):
        words = [word if word.split() == [word] else _json(word) for word in case.args]
        request = f" MCP {code_span(case.mcp.method or case.mcp.tool)}" if case.mcp else ""
        arguments = (code_span(" ".join(words)) if words else "") + request
        places = ", ".join(case.platforms) or "all"
        rows.append([str(number), code_span(step["id"]), arguments.strip(), case.fixture, places])
    return Table(["Step", "Case", "Arguments", "Fixture", "Platforms"], rows)


def baseline(project: Project, suite: Suite) -> Table:
    rows = [
        [
            code_span(step["id"]),
            str(step["expectedExitCode"]),
            "; ".join(_expectations(step["expected"])) or "nothing more",
            code_spans(view_of(suite, case, step).comparable) or "nothing",
            "yes" if case.shape_parity else "no",
        ]
        for case, step in _steps(suite)
    ]
    return Table(["Case", "Exit", "Expects", "Compared", "Fingerprint"], rows)


def _expectations(expected: dict[str, Any]) -> Iterator[str]:
    if "stderrCode" in expected:
        yield f"code {code_span(expected['stderrCode'])}"
    for stream in STREAMS:
        if f"{stream}Exact" in expected:
            yield f"{stream} is {code_span(expected[f'{stream}Exact'])}"
        if f"{stream}Includes" in expected:
            yield f"{stream} has {code_spans(expected[f'{stream}Includes'], None)}"
    if "stdoutJson" in expected:
        yield f"JSON is {code_span(_json(expected['stdoutJson']))}"
    if "stdoutSchema" in expected:
        yield "JSON fits a schema"


def checks(project: Project, suite: Suite) -> Table:
    steps = [(step, view_of(suite, case, step).comparable) for case, step in _steps(suite)]

    def cases(applies: Callable[[Step, list[str]], object]) -> str:
        ids = [step["id"] for step, compared in steps if applies(step, compared)]
        return f"all {len(ids)}" if len(ids) == len(steps) else code_spans(ids)

    every, shaped = cases(lambda *_: True), cases(lambda step, _: step["shapeParity"])
    own, joint = ("`collect`", "each platform's job"), ("`compare`", "the compare job")
    rows = [
        ["Exit code is the expected one", *own, every],
        ["Output meets the baseline", *own, cases(lambda step, _: step["expected"])],
        ["Fingerprint is zero", *own, shaped * suite.file.shape.require_zero],
        ["Sequences, exit codes and outcomes agree", *joint, every],
        ["Comparable output agrees", *joint, cases(lambda _, seen: set(seen) - {"failure"})],
        ["Failure codes agree", *joint, cases(lambda _, seen: "failure" in seen)],
        ["Fingerprints agree", *joint, shaped],
    ]
    return Table(["Check", "Task", "Runs in", "Cases"], [row for row in rows if row[-1]])


def coverage(project: Project, suite: Suite) -> Table:
    where = locate_codes(project, suite, committed=True)
    if not where.sources:
        raise ParityError(f"a code-coverage table needs errors.sources in {shown(suite.path)}.")
    exported, expected = read_export(where.sources[0], where.export).codes, expected_codes(suite)
    rows = [
        [code_span(name) + " (not exported)" * (name not in exported), code_spans(ids)]
        for name, ids in sorted(expected.items())
    ]
    rows += [[code_span(name), "no case"] for name in sorted(set(exported) - expected.keys())]
    return Table(["Code", "Exercised by"], rows)


SUITE_TABLES = {
    "sequence": sequence,
    "baseline": baseline,
    "where-checks-run": checks,
    "code-coverage": coverage,
}
