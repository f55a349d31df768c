"""Regenerate the marked tables in the docs, and the schema for suites."""

from functools import cache
from typing import Annotated

from msgspec.structs import replace

from parity import commands
from parity.base.display import count
from parity.base.errors import ParityError, suggestion
from parity.base.files import read_text, shown, write_atomic
from parity.features.reference.page import Page, Region, marked_pages
from parity.features.reference.tables import SUITE_TABLES, TOOL_TABLES, TaskHelp
from parity.model.findings import Finding
from parity.report.model import Report, task_line
from parity.report.publish import task_flags
from parity.report.text import render
from parity.suite.load import load_suite
from parity.suite.model import Suite
from parity.suite.project import find_project, locate_suite
from parity.suite.schema import SCHEMA_FILE, schema_text


def docs(check: Annotated[bool, "Write nothing, and fail if a table is out of date."]) -> Report:
    project = find_project()

    @cache
    def suite(name: str | None) -> Suite:
        # As a setting, so that a path starts at the project's root and not where the user stands.
        named = replace(project.settings, suite=name or project.settings.suite)
        return load_suite(locate_suite(project._replace(settings=named), None))

    def generate(page: Page, region: Region) -> list[str]:
        try:
            if region.table in SUITE_TABLES:
                table = SUITE_TABLES[region.table](project, suite(region.suite))
            elif region.table in TOOL_TABLES:
                table = TOOL_TABLES[region.table](_described_tasks())
            else:
                hint = suggestion(region.table, [*SUITE_TABLES, *TOOL_TABLES])
                raise ParityError(f"there is no table {region.table!r}. {hint}")
        except ParityError as error:
            raise ParityError(f"{page.place(region.opening)}: {error}") from None
        return render(table.headers, table.rows, "github").split("\n")

    pages = [
        (page, [(region, generate(page, region)) for region in regions])
        for page, regions in marked_pages(project)
    ]
    schema = project.cases / SCHEMA_FILE
    if not (pages or schema.is_file()):
        raise ParityError(
            f"no page in {' or '.join(project.settings.docs)} has a marked table. Add the lines "
            "`<!-- parity:sequence -->` and `<!-- /parity -->` to one."
        )
    total = sum(len(tables) for _, tables in pages)
    report = Report("docs", f"{count(total, 'table')} in {count(len(pages), 'page')}", unit="table")
    report.rerun, report.rerun_label = task_line("docs"), "Regenerate with"
    for page, tables in pages:
        stale = [(region, table) for region, table in tables if region.drift(page, table)]
        if check:
            report.findings += [_drift(page, region, table) for region, table in stale]
        elif stale:
            for region, table in reversed(stale):  # so that earlier line numbers stay true
                page = region.filled(page, table)
            page.save()
            report.notes.append(f"Updated {shown(page.path)}.")
    if schema.is_file() and read_text(schema, "schema") != (text := schema_text()):
        if check:
            problem = f"is out of date in {shown(schema)}"
            report.findings.append(Finding("reference", "docs", "schema", "", problem))
        else:
            write_atomic(schema, text.encode())
            report.notes.append(f"Updated {shown(schema)}.")
    return report


def _drift(page: Page, region: Region, table: list[str]) -> Finding:
    problem = f"is out of date at {page.place(region.opening)}"
    return Finding("reference", "docs", region.table, "", problem, region.drift(page, table))


def _described_tasks() -> dict[str, TaskHelp]:
    return {n: TaskHelp(commands.summary(n), task_flags(commands.load(n))) for n in commands.NAMES}
