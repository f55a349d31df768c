"""A suite's stand-in: an imitation of its CLI, so that a fresh machine has something to try.

It shows nothing about the real CLI, so it answers only in a project that opts in.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from parity.suite.model import Suite
from parity.suite.project import Project

RECORDING_SIDE = "windows-wine-recorded"
RECORDING_WARNING = (
    f"{RECORDING_SIDE} did not run now: it is the stand-in under Wine, recorded earlier. For a run "
    "of your own, collect with --platform windows"
)


def script(suite: Suite) -> Path | None:
    return suite.folder / suite.file.target.stand_in if suite.file.target.stand_in else None


def fallback(project: Project, suite: Suite) -> Path | None:
    """The script to run where nothing names a real target."""
    return script(suite) if project.settings.stand_in else None


def is_named(suite: Suite, argv: Sequence[str]) -> bool:
    own = script(suite)
    return own is not None and os.path.realpath(own) in map(os.path.realpath, argv)


def codes(project: Project, suite: Suite) -> tuple[Path, Path | None] | None:
    """The file that exports its error codes, and their page."""
    errors = suite.file.errors
    if not (project.settings.stand_in and errors and errors.stand_in_source):
        return None
    page = project.root / errors.stand_in_page if errors.stand_in_page else None
    return suite.folder / errors.stand_in_source, page


def recording(suite: Suite) -> Path | None:
    """Its artifact from Wine, if one lies beside it."""
    path = (own := script(suite)) and own.with_name("windows-wine.json")
    return path if path and path.is_file() else None
