"""Keep the error reference in step with the exported codes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from msgspec import structs

from parity.base.display import count
from parity.base.errors import ParityError
from parity.base.files import SavedText, shown
from parity.base.flags import as_words
from parity.features.reference.code_table import (
    Locations,
    find_code_table,
    locate_codes,
    reference_findings,
    with_new_table,
)
from parity.features.reference.exports import Export, read_export
from parity.features.reference.page import Page
from parity.report.model import Report, task_line
from parity.suite.load import load_suite
from parity.suite.model import Suite
from parity.suite.project import SuiteName, find_project, locate_suite, suites_in

_TASK = "sync-error-codes"


@dataclass(frozen=True)
class SyncOptions:
    suite: SuiteName
    checkout: Annotated[Path | None, "The checkout that holds the codes and their page."]
    source: Annotated[list[str], "A file that exports the codes; later ones are copies."]
    export: Annotated[str | None, "The name that the codes are exported under."]
    doc: Annotated[Path | None, "The Markdown page with the reference table."]
    check: Annotated[bool, "Write nothing, and fail if the table is out of step."]
    prune: Annotated[bool, "Remove the rows of codes that are gone."]


def sync_error_codes(options: SyncOptions) -> Report:
    if options.check and options.prune:
        raise ParityError("--check writes nothing, so it cannot --prune. Pass one of them.")
    suite, where, path = _inputs(options)
    export, *copies = (read_export(source, where.export) for source in where.sources)
    page = Page.read(path) if path.exists() else Page(path, SavedText(""))
    subject = f"{count(len(export.codes), 'code')} of {shown(export.path)} in {shown(path)}"
    report = Report(_TASK, subject + f" ({where.caveat})" * bool(where.caveat), unit="code")
    if options.check:
        report.findings = reference_findings(page, export, copies, suite)
        _offer_remedy(report, page, export, options)
        return report
    synced = _synced(page, export, prune=options.prune)
    report.warnings = [
        finding.message for finding in reference_findings(synced, export, copies, suite)
    ]
    if synced.lines != page.lines:
        synced.save()
        report.notes.append(f"Updated {shown(path)}.")
    if report.warnings:
        report.checked, report.unchecked_word = False, "UNFINISHED"
        report.notes.append("`--check` fails until each warning is mended.")
    if _synced(synced, export, prune=True).lines != synced.lines:
        report.notes.append(f"To remove the rows of codes that are gone: {_command(options, True)}")
    return report


def _inputs(options: SyncOptions) -> tuple[Suite | None, Locations, Path]:
    project = find_project()
    has_suite = options.suite or project.settings.suite or suites_in(project.cases)
    suite, where = None, Locations([], None, "")
    if has_suite or not options.source:
        suite = load_suite(locate_suite(project, options.suite))
        where = locate_codes(project, suite, options.checkout)
    if options.source:
        where = Locations([Path(s).expanduser() for s in options.source], where.page, where.export)
    page = options.doc or where.page
    declared = f", or set errors.KEY in {shown(suite.path)}" if suite else ""
    if not where.sources:
        hint = declared.replace("KEY", "sources")
        raise ParityError(f"nothing says where the error codes are. Pass --source{hint}.")
    if page is None:
        hint = declared.replace("KEY", "page")
        raise ParityError(f"nothing says where the reference page is. Pass --doc{hint}.")
    if page.suffix.lower() not in (".md", ".markdown", ".mdx"):
        raise ParityError(f"the reference page {shown(page)} is not Markdown. Name a .md file.")
    return suite, where._replace(export=options.export or where.export), page


def _synced(page: Page, export: Export, *, prune: bool) -> Page:
    table = find_code_table(page, set(export.codes))
    return table.synced(export.codes, prune=prune) if table else with_new_table(page, export.codes)


def _offer_remedy(report: Report, page: Page, export: Export, options: SyncOptions) -> None:
    pruned = _synced(page, export, prune=True)
    if pruned.lines == page.lines:
        report.rerun_label = "Edit the places named above, then run"
        report.rerun = task_line(_TASK, as_words(options))
        return
    report.findings[-1] = structs.replace(report.findings[-1], diff=page.diff(pruned))
    report.rerun_label = "Mend the table with"
    report.rerun = _command(options, pruned.lines != _synced(page, export, prune=False).lines)


def _command(options: SyncOptions, prune: bool) -> str:
    return task_line(_TASK, as_words(replace(options, check=False, prune=prune)))
