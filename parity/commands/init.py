"""Start a suite, a noxfile and a workflow in this repository."""

import contextlib
import os
from pathlib import Path
from typing import Annotated

from parity.base import git
from parity.base.errors import ParityError
from parity.base.files import check_name, remove_tree, shown, write_atomic
from parity.base.tomlkeys import read_toml
from parity.commands.collect import collect
from parity.features.adopt.recipe import (
    NOXFILE,
    Recipe,
    make_recipe,
    own_source,
    python_for,
    workflow_text,
)
from parity.features.adopt.starter import PROBES, probe, suite_text
from parity.pipeline.plan import RunOptions
from parity.report.model import Report, task_line
from parity.suite.project import SUITE_FILE, Project, find_project, suites_in

_ATTRIBUTES = "# Fixtures and goldens need the same bytes on every platform.\n* text=auto eol=lf\n"


def init(
    cli_command: Annotated[str | None, "The CLI to start a suite for: a path, or a command line."],
    name: Annotated[str | None, "The new suite's name; the CLI's by default."],
) -> Report:
    if cli_command is None:
        raise ParityError("init needs --cli-command, the command that starts your CLI.")
    project = find_project()
    recipe = make_recipe(project, cli_command)
    if name:
        check_name(name, "--name")
        recipe.name = name
    path = project.cases / recipe.name / SUITE_FILE
    if os.path.lexists(path):
        raise ParityError(
            f"{shown(path)} exists, and init overwrites nothing. Pass another --name."
        )
    cases = _probed(project, recipe)
    notes, warnings = [], list(recipe.warnings)
    if skipped := [case_id for case_id in PROBES if all(c["id"] != case_id for c in cases)]:
        notes.append(f"No steady answer to assert, so no case: {', '.join(skipped)}.")
    files = {path: suite_text(recipe, cases), path.with_name(".gitattributes"): _ATTRIBUTES}
    for file, text in (files | _surroundings(project, recipe, warnings)).items():
        kept = os.path.lexists(file)
        if not kept:
            write_atomic(file, text.encode())
        notes.append(f"{'Kept' if kept else 'Wrote'} {shown(file)}")
    report = collect(RunOptions(suite=recipe.name))
    defaults = [project.settings.suite] if project.settings.suite else [*suites_in(project.cases)]
    flags = [] if defaults == [recipe.name] else ["--suite", recipe.name]
    report.task, report.warnings = "init", warnings + report.warnings
    report.notes = [
        *notes,
        *report.notes,
        f"Next: add cases, and run `{task_line('collect', flags)}`.",
    ]
    return report


def _probed(project: Project, recipe: Recipe) -> list[dict[str, object]]:
    """The draft lies beside the real suites, so that its relative paths mean the same."""
    had_cases = project.cases.exists()
    draft = project.cases / f".draft-{os.getpid()}" / f"{recipe.name}.toml"
    try:
        return probe(recipe, draft)
    finally:
        remove_tree(draft.parent)
        if not had_cases:
            with contextlib.suppress(OSError):
                project.cases.rmdir()


def _surroundings(project: Project, recipe: Recipe, warnings: list[str]) -> dict[Path, str]:
    noxfile, pyproject = project.root / "noxfile.py", project.root / "pyproject.toml"
    if noxfile.is_file() and b"parity.sessions" not in noxfile.read_bytes():
        warnings.append(
            f"for the Nox sessions, add to {shown(noxfile)}: "
            '`from parity.sessions import register; register(prefix="parity-")`'
        )
    # GitHub reads workflows only at the repository's top.
    prefix = git.ask(project.root, "rev-parse", "--show-prefix") or ""
    top = project.root.resolve().parents[prefix.count("/") - 1] if prefix else project.root
    workflow = top / ".github" / "workflows" / f"parity-{recipe.name}.yml"
    if (source := own_source()) is None and not workflow.exists():
        warnings.append(f"set PARITY_SOURCE in {shown(workflow)} to this tool's git URL")
    tables = read_toml(pyproject, "settings file") if pyproject.is_file() else {}
    installable = (
        bool(tables.keys() & {"project", "build-system"}) or (project.root / "setup.py").is_file()
    )
    requires = tables.get("project", {}).get("requires-python", "") * (recipe.toolchain == "python")
    python = python_for(requires, warnings)
    text = workflow_text(recipe, source, prefix, installable=installable, python=python)
    return {noxfile: NOXFILE, workflow: text}
