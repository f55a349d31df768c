"""Sending a report wherever it was asked for."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from parity.base.console import say
from parity.base.errors import ParityError
from parity.base.files import write_atomic
from parity.base.flags import Flag, arguments_for, flags_of
from parity.model.findings import Finding
from parity.report.html import render_html
from parity.report.machines import render_json, render_junit
from parity.report.model import Report
from parity.report.text import annotate, append_summary, render_markdown, render_terminal
from parity.store.artifacts import looks_like_artifact

_RENDERERS = {
    "junit": render_junit,
    "markdown": render_markdown,
    "html": render_html,
    "json": render_json,
}


@dataclass(frozen=True)
class ReportOptions:
    junit: Annotated[Path | None, "Write a JUnit XML report."] = None
    markdown: Annotated[Path | None, "Write a Markdown report."] = None
    html: Annotated[Path | None, "Write a self-contained HTML report."] = None
    json: Annotated[Path | None, "Write a JSON report."] = None


def destinations(given: Mapping[str, Any], other_files: Iterable[Path]) -> ReportOptions:
    """A report must not land on an artifact, on another flag's file, or on another report."""
    options = ReportOptions(**arguments_for(ReportOptions, given))
    taken = {path.resolve() for path in other_files}
    for name, path in asdict(options).items():
        if path is not None:
            if path.resolve() in taken or looks_like_artifact(path):
                raise ParityError(
                    f"--{name} {path} would overwrite an artifact or another flag's file. Give "
                    "the report a file of its own."
                )
            taken.add(path.resolve())
    return options


def publish(report: Report, options: ReportOptions) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        annotate(report)
    say(render_terminal(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        append_summary(report, summary)
    _write_files(report, options)


def publish_error(task: str, message: str, options: ReportOptions) -> None:
    """An earlier run's green report file must not outlive a run that could check nothing."""
    finding = Finding("error", "error", "", task, message)
    _write_files(
        Report(task, "nothing could be checked", findings=[finding], checked=False), options
    )


def _write_files(report: Report, options: ReportOptions) -> None:
    for name, path in asdict(options).items():
        if path is not None:
            write_atomic(path, _RENDERERS[name](report))


def task_flags(command: Callable[..., object]) -> list[Flag]:
    """A command that returns a report also gets the report flags."""
    reports = command.__annotations__["return"] is Report
    return [*flags_of(command), *(flags_of(ReportOptions) if reports else ())]
