"""GitHub Actions: annotations at each case's line, and the step summary."""

import os
import sys
from pathlib import Path

from parity.base.console import inert, status, write_line
from parity.report.markdown import render_markdown
from parity.report.model import Report

_MOST_ANNOTATIONS = 50  # GitHub shows no more for a job


def _escaped(text: str, also: str = "") -> str:
    text = inert(text).replace("%", "%25")
    for character in also:
        text = text.replace(character, f"%{ord(character):02X}")
    return text.replace("::", ":\\:")


def annotate(report: Report) -> None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd()).resolve()
    lines = {row.case: row.line for row in report.rows}
    for finding in report.findings[:_MOST_ANNOTATIONS]:
        properties = {}
        if report.source and (source := report.source.resolve()).is_relative_to(workspace):
            properties["file"] = source.relative_to(workspace).as_posix()
            properties["line"] = str(lines.get(finding.case, 1))
        properties["title"] = f"{report.task} {finding.case}".strip()
        listed = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in properties.items())
        write_line(f"::error {listed}::{_escaped(finding.message)}", sys.stdout)


def append_summary(report: Report, path: str) -> None:
    try:
        with open(path, "ab") as summary:
            summary.write(render_markdown(report) + b"\n")
    except OSError as error:
        status(f"warning: cannot append to the step summary {path}: {error.strerror}")
