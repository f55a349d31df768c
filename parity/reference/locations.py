"""Where a suite's exported codes and their reference page are."""

from pathlib import Path
from typing import NamedTuple

from parity.errors import ParityError
from parity.project import Project
from parity.suite.model import Errors, Suite
from parity.target.resolve import default_checkout


class Locations(NamedTuple):
    sources: list[Path]
    page: Path | None
    export: str
    is_stand_in: bool = False


def stand_in_locations(project: Project, suite: Suite) -> Locations | None:
    errors = suite.file.errors or Errors()
    if not (project.settings.stand_in and errors.stand_in_source):
        return None
    page = project.root / errors.stand_in_page if errors.stand_in_page else None
    return Locations([suite.folder / errors.stand_in_source], page, errors.export, True)


def locate_codes(project: Project, suite: Suite, checkout: Path | None = None) -> Locations:
    """In the checkout; with none, the stand-in's where the project opts in; else the project's."""
    checkout = checkout or default_checkout(project, suite)
    if checkout is None and (stand_in := stand_in_locations(project, suite)):
        return stand_in
    root, errors = checkout or project.root, suite.file.errors or Errors()
    if not root.is_dir():
        raise ParityError(f"the checkout {root} is not a folder.")
    page = root / errors.page if errors.page else None
    return Locations([root / source for source in errors.sources], page, errors.export)
