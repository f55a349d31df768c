"""docs: regenerate the marked tables, or find those that have drifted."""

from functools import cache

from msgspec.structs import replace

from parity.errors import ParityError, suggestion
from parity.files import shown
from parity.findings import Finding
from parity.project import find_project
from parity.reference.page import Page
from parity.reference.regions import Region, marked_pages
from parity.reference.suite_tables import SUITE_TABLES
from parity.reference.tool_tables import TOOL_TABLES
from parity.report import rerun
from parity.report.model import Report
from parity.report.tables import render
from parity.suite.load import load_suite
from parity.suite.locate import locate_suite
from parity.suite.model import Suite
from parity.visible import count


def docs(*, check: bool) -> Report:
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
                table = TOOL_TABLES[region.table]()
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
    if not pages:
        raise ParityError(
            f"no page in {' or '.join(project.settings.docs)} has a marked table. Add the lines "
            "`<!-- parity:sequence -->` and `<!-- /parity -->` to one."
        )
    total = sum(len(tables) for _, tables in pages)
    report = Report("docs", f"{count(total, 'table')} in {count(len(pages), 'page')}", unit="table")
    report.rerun, report.rerun_label = rerun.command("docs"), "Regenerate with"
    for page, tables in pages:
        stale = [(region, table) for region, table in tables if region.drift(page, table)]
        if check:
            report.findings += [_drift(page, region, table) for region, table in stale]
        elif stale:
            for region, table in reversed(stale):  # so that earlier line numbers stay true
                page = region.filled(page, table)
            page.save()
            report.notes.append(f"Updated {shown(page.path)}.")
    return report


def _drift(page: Page, region: Region, table: list[str]) -> Finding:
    problem = f"is out of date at {page.place(region.opening)}"
    return Finding("docs", region.table, "", problem, region.drift(page, table))
