"""Sending a report wherever it was asked for."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from parity.artifact.store import looks_like_artifact
from parity.console import say
from parity.errors import ParityError
from parity.files import write_atomic
from parity.findings import Finding
from parity.options import ReportOptions
from parity.report.model import Report
from parity.report.terminal import render_terminal


def check_destinations(options: ReportOptions, other_files: Iterable[Path]) -> None:
    """A report must not land on an artifact, on another flag's file, or on another report."""
    taken = {path.resolve() for path in other_files}
    for name, path in asdict(options).items():
        if path is not None:
            if path.resolve() in taken or looks_like_artifact(path):
                raise ParityError(
                    f"--{name} {path} would overwrite an artifact or another flag's file. Give "
                    "the report a file of its own."
                )
            taken.add(path.resolve())


def publish(report: Report, options: ReportOptions) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from parity.report.github import annotate

        annotate(report)
    say(render_terminal(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from parity.report.github import append_summary

        append_summary(report, summary)
    _write_files(report, options)


def publish_error(task: str, message: str, options: ReportOptions) -> None:
    """An earlier run's green report file must not outlive a run that could check nothing."""
    finding = Finding("error", "", task, message)
    _write_files(
        Report(task, "nothing could be checked", findings=[finding], checked=False), options
    )


def _write_files(report: Report, options: ReportOptions) -> None:
    for name, path in asdict(options).items():
        if path is not None:
            render = getattr(import_module(f"parity.report.{name}"), f"render_{name}")
            write_atomic(path, render(report))
