"""Sending a report wherever it was asked for."""

import os
from dataclasses import asdict
from importlib import import_module

from parity.console import say
from parity.files import write_atomic
from parity.findings import Finding
from parity.options import ReportOptions
from parity.report.model import Report
from parity.report.terminal import render_terminal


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
