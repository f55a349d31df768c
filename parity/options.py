"""The flags that several tasks share. Each field's annotation is its help text."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any

from parity.errors import ParityError

SuiteName = Annotated[str | None, "A suite's name, folder or file."]


@dataclass(frozen=True)
class RunOptions:
    suite: SuiteName = None
    cli_command: Annotated[str | None, "The CLI to run: a path, or a command line."] = None
    checkout: Annotated[Path | None, "A source checkout to run."] = None
    package: Annotated[str | None, "An npm package to install privately and run."] = None
    cli_version: Annotated[str | None, "The value of <VERSION>."] = None
    platform: Annotated[str | None, "`windows` runs the CLI under Wine, on Linux."] = None
    case: Annotated[list[str], "Run this case."] = field(default_factory=list)
    group: Annotated[list[str], "Run this group."] = field(default_factory=list)
    var: Annotated[list[str], "KEY=VALUE, for <var:KEY>."] = field(default_factory=list)
    jobs: Annotated[int | None, "Cases at once; one per core by default."] = None
    timeout: Annotated[float | None, "Seconds for each case, in place of the suite's."] = None
    dry_run: Annotated[bool, "List what would run, and run nothing."] = False
    keep: Annotated[bool, "Keep the sandboxes, under .parity/kept/."] = False

    @property
    def variables(self) -> dict[str, str]:
        pairs = [pair.partition("=") for pair in self.var]
        for key, equals, value in pairs:
            if not (key and equals):
                raise ParityError(f"--var {key + equals + value!r} is not KEY=VALUE.")
        return {key: value for key, _, value in pairs}


@dataclass(frozen=True)
class CompareOptions:
    mac: Annotated[Path | None, "The artifact from macOS."] = None
    windows: Annotated[Path | None, "The artifact from Windows."] = None
    linux: Annotated[Path | None, "The artifact from Linux."] = None
    artifact: Annotated[list[str], "An artifact, as [LABEL=]FILE."] = field(default_factory=list)
    dir: Annotated[Path | None, "A folder to search for artifacts, at any depth."] = None
    require: Annotated[str | None, "Platforms that must be there, such as macos,windows."] = None
    allow_partial: Annotated[bool, "Accept filtered runs, and compare what they share."] = False
    allow_different_builds: Annotated[bool, "Accept sides from different commits."] = False
    suite: SuiteName = None


@dataclass(frozen=True)
class SyncOptions:
    suite: SuiteName
    checkout: Annotated[Path | None, "The checkout that holds the codes and their page."]
    source: Annotated[list[str], "A file that exports the codes; later ones are copies."]
    export: Annotated[str | None, "The name that the codes are exported under."]
    doc: Annotated[Path | None, "The Markdown page with the reference table."]
    check: Annotated[bool, "Write nothing, and fail if the table is out of step."]
    prune: Annotated[bool, "Remove the rows of codes that are gone."]


@dataclass(frozen=True)
class OldBuild:
    compare: Annotated[str | None, "The old build: a path, or a command line."] = None
    compare_ref: Annotated[str | None, "Build the old side from this git ref."] = None
    compare_package: Annotated[str | None, "Install the old side from this npm package."] = None


@dataclass(frozen=True)
class ReportOptions:
    junit: Annotated[Path | None, "Write a JUnit XML report."] = None
    markdown: Annotated[Path | None, "Write a Markdown report."] = None
    html: Annotated[Path | None, "Write a self-contained HTML report."] = None
    json: Annotated[Path | None, "Write a JSON report."] = None


def as_words(options: Any) -> list[str]:
    """The flags that would give this dataclass of options."""
    words: list[str] = []
    for declared in fields(options):
        flag, value = "--" + declared.name.replace("_", "-"), getattr(options, declared.name)
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words += [flag] if item is True else [flag, str(item)]
    return words
