"""The repository that the user stands in: its settings, its output folder and its suites."""

import os
import time
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from parity.base.errors import ParityError, suggestion
from parity.base.files import write_atomic
from parity.base.tomlkeys import Keys, convert, read_toml

SUITE_FILE = "suite.toml"
SuiteName = Annotated[str | None, "A suite's name, folder or file."]


class Settings(Keys, frozen=True):
    """`[tool.parity]` of pyproject.toml, or the whole of parity.toml."""

    suite: Annotated[str, Meta(description="The default suite; else the only one.")] = ""
    cases: Annotated[str, Meta(description="The folder that holds the suites.")] = "cases"
    checkout: Annotated[str, Meta(description="The checkout to test when none is named.")] = ""
    check: Annotated[
        list[str | list[str]] | None,
        Meta(description="The gate's steps: task lines, and other commands as lists."),
    ] = None
    docs: Annotated[
        tuple[str, ...], Meta(description="Patterns of the pages that may have marked tables.")
    ] = ("*.md", "docs/**/*.md")
    stand_in: Annotated[
        bool, Meta(description="Run a suite's stand-in when there is no real target.")
    ] = False


class Project(NamedTuple):
    root: Path
    settings: Settings

    @property
    def output(self) -> Path:
        return self.root / ".parity"

    @property
    def cases(self) -> Path:
        return self.root / self.settings.cases

    def artifacts(self, suite: str) -> Path:
        return self.output / "artifacts" / suite

    def new_folder(self, purpose: str) -> Path:
        """A timestamped folder under .parity/ that no other run has."""
        stamp, attempt = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), 1
        folder = self.writable(self.output / purpose / stamp)
        while True:
            try:
                folder.mkdir(parents=True)
                return folder
            except FileExistsError:
                folder = folder.with_name(f"{stamp}-{(attempt := attempt + 1)}")

    def writable(self, path: Path) -> Path:
        """The path, once `.parity/` (if it lies there) is hidden from git."""
        ignore = self.output / ".gitignore"
        if path.absolute().is_relative_to(self.output) and not ignore.exists():
            write_atomic(ignore, b"*\n")
        return path


def find_project() -> Project:
    """The nearest folder upwards with settings; else the git root; else this folder.

    A Nox session names its noxfile's folder in PARITY_PROJECT, because it runs the task from
    where the user stood.
    """
    start = Path(os.environ.get("PARITY_PROJECT") or Path.cwd()).absolute()
    for folder in (start, *start.parents):
        if (settings := settings_in(folder)) is not None:
            return Project(folder, settings)
        if (folder / ".git").exists():
            return Project(folder, Settings())
    return Project(start, Settings())


def settings_in(folder: Path) -> Settings | None:
    if (path := folder / "parity.toml").is_file():
        table = read_toml(path, "settings file")
        return convert(_tool_table(table) or table, Settings, str(path))
    if (path := folder / "pyproject.toml").is_file():
        section = _tool_table(read_toml(path, "settings file"))
        if section is not None:
            return convert(section, Settings, f"{path}: [tool.parity]")
    return None


def _tool_table(document: dict[str, object]) -> object:
    tools = document.get("tool")
    return tools.get("parity") if isinstance(tools, dict) else None


def bundled_folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    return package / "cases" if (package / "cases").is_dir() else package.parent / "cases"


def suites_in(folder: Path) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(folder.glob(f"*/{SUITE_FILE}"))}


def locate_suite(project: Project, wanted: str | None) -> Path:
    own = suites_in(project.cases)
    name = wanted or project.settings.suite
    if not name:
        if len(own) == 1:
            return next(iter(own.values()))
        if own:
            raise ParityError(
                f"{project.cases} has several suites. Pass --suite: {', '.join(own)}."
            )
        raise ParityError(
            f"there is no suite in {project.cases}. Start one with `parity init`, "
            f"or pass --suite (bundled: {', '.join(suites_in(bundled_folder()))})."
        )
    named = suites_in(bundled_folder()) | own
    if name in named:
        return named[name]
    path = (Path.cwd() if wanted else project.root) / name
    if path.is_dir():
        path /= SUITE_FILE
    if path.is_file():
        return path.resolve()
    raise ParityError(f"there is no suite {name!r}, and no file {path}. {suggestion(name, named)}")
