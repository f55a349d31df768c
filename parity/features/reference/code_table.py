"""The reference table of error codes, held to the exported ones. People write its prose."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from parity.base.display import quote
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.expectations.text import FailureCode
from parity.features.reference.exports import Export
from parity.features.reference.page import Page, TableRow, margin, raw_cells
from parity.model.artifact import STAND_IN
from parity.model.findings import Finding
from parity.report.text import render
from parity.suite import stand_in
from parity.suite.model import Errors, Suite
from parity.suite.project import Project
from parity.targets.resolve import default_checkout

UNFILLED = "TODO"
_HEADERS = ("Code", "Meaning", "Comparable across platforms?", "Remediation")
_COLUMNS = {
    "code": re.compile(r"(error |failure )?codes?\W*$"),
    "meaning": re.compile(r".*\b(meaning|description)"),
    "comparable": re.compile(r".*\bcomparable"),
    "remediation": re.compile(r".*\b(remed|fix\b|what to do)"),
}
SCOPE = "codes"
_PLACEHOLDER = re.compile(r"\W*((TODO|TBD|FIXME)\b.*|(?i:todo|tbd|fixme)\W*)?", re.DOTALL)
_YES = re.compile(r"(yes|y|true)\b|[✓✔✅☑]", re.IGNORECASE)
_NO = re.compile(r"(no|n|false)\b|[✗✘✖❌]", re.IGNORECASE)


class CodeRow(NamedTuple):
    line: int
    code: str
    meaning: str
    comparable: str
    remediation: str


class CodeTable(NamedTuple):
    page: Page
    header: TableRow
    columns: dict[str, int]
    rows: list[CodeRow]
    end: int  # the line after its last row

    def synced(self, codes: Sequence[str], *, prune: bool) -> Page:
        """With a row for each code. Sorted rows stay sorted; otherwise new ones go last."""
        listed = [row.code for row in self.rows]
        known, present = set(codes), set(listed)
        missing = [code for code in codes if code not in present]
        self._refuse_stray_rows(missing)
        is_sorted = listed == sorted(listed)
        added: dict[int, list[str]] = {}
        for code in sorted(missing) if is_sorted else missing:
            position = bisect(listed, code) if is_sorted else len(listed)
            line = self.rows[position].line if position < len(listed) else self.end
            added.setdefault(line, []).append(self._new_row(code))
        gone = [r.line for r in self.rows if prune and is_code(r.code) and r.code not in known]
        return self.page.edited(dict.fromkeys(gone, ()), added)

    def _new_row(self, code: str) -> str:
        cells = [""] * len(self.header.cells)
        for name, position in self.columns.items():
            cells[position] = f"`{code}`" if name == "code" else UNFILLED
        rule = self.page.lines[self.header.line + 1]
        widths = [len(cell) for cell in raw_cells(rule)]
        padded = widths == [len(cell) for cell in raw_cells(self.page.lines[self.header.line])]
        parts = [f" {c} ".ljust(w if padded else 0) for c, w in zip(cells, widths, strict=False)]
        return f"{margin(rule)}|{'|'.join(parts)}|"

    def _refuse_stray_rows(self, missing: Collection[str]) -> None:
        """A second row would hide the text that somebody already wrote for the code."""
        for line in self.page.lines_in("paragraph_open") if missing else ():
            cells = [cell.strip(" \t`*") for cell in raw_cells(self.page.lines[line])]
            if len(cells) >= len(self.header.cells) and cells[self.columns["code"]] in missing:
                raise ParityError(
                    f"{self.page.place(line)} is the row of {cells[self.columns['code']]}, but the "
                    f"table ends at line {self.end}. Remove what lies between them."
                )


def is_code(text: str) -> bool:
    return len(text.split()) == 1


def find_code_table(page: Page, codes: Collection[str]) -> CodeTable | None:
    """The one table whose header names the four columns. None where there is nothing like it."""
    tables = [(table, _columns(table[0])) for table in page.tables()]
    whole = [(table, columns) for table, columns in tables if len(columns) == len(_COLUMNS)]
    if len(whole) > 1:
        first, second = (table[0].line for table, _ in whole[:2])
        raise ParityError(
            f"{page.place(first)} and line {second + 1} both start a table of error codes. Join "
            "them, or rename a column of one."
        )
    if whole:
        return _code_table(page, *whole[0], codes)
    for table, columns in tables:
        if len(columns) == 3 or any(row.cells[0] in codes for row in table[1:]):
            lacking = [h for name, h in zip(_COLUMNS, _HEADERS, strict=True) if name not in columns]
            raise ParityError(
                f"{page.place(table[0].line)}: the table of error codes has no column "
                f"{' or '.join(map(repr, lacking))}. Add it, or rename the one that is meant."
            )
    for line in (*page.lines_in("paragraph_open"), *page.lines_in("heading_open")):
        if len(_columns(TableRow(line, raw_cells(page.lines[line])))) == len(_COLUMNS):
            raise ParityError(
                f"{page.place(line)} is the header of the error codes, but no table starts there. "
                "The next line needs one `---` cell for each column."
            )
    return None


def with_new_table(page: Page, codes: Sequence[str]) -> Page:
    rows = [[f"`{code}`", *[UNFILLED] * 3] for code in sorted(codes)]
    opening = [""] if page.lines else ["# Error codes", ""]
    table = render(_HEADERS, rows, "github").split("\n")
    return page.edited({}, {len(page.lines): [*opening, *table]})


def _columns(header: TableRow) -> dict[str, int]:
    columns: dict[str, int] = {}
    for position, cell in enumerate(header.cells):
        title = " ".join(cell.lower().replace("_", " ").split())
        names = [n for n, pattern in _COLUMNS.items() if n not in columns and pattern.match(title)]
        columns |= dict.fromkeys(names[:1], position)
    return columns


def _code_table(
    page: Page, table: list[TableRow], columns: dict[str, int], codes: Collection[str]
) -> CodeTable:
    header, *body = table
    # Markdown takes a sentence that touches the table for a row, though nobody means it as one.
    body = [row for row in body if "|" in page.lines[row.line]]
    rows = [CodeRow(r.line, *(r.cells[columns[name]] for name in _COLUMNS)) for r in body]
    rows = [row._replace(code=_without_remark(row.code)) for row in rows]
    end = body[-1].line + 1 if body else header.line + 2
    coded = [row for row in rows if not _is_divider(row, page.lines[row.line], codes)]
    return CodeTable(page, header, columns, coded, end)


def _without_remark(cell: str) -> str:
    """`E_OLD (deprecated)` is the row of E_OLD."""
    return re.sub(r"^(\S+)\s+\(.*\)$", r"\1", cell)


def _is_divider(row: CodeRow, line: str, codes: Collection[str]) -> bool:
    """An empty row, or one that only titles the rows below it."""
    has_prose = row.meaning or row.comparable or row.remediation
    return not has_prose and row.code not in codes and "`" not in line


class Locations(NamedTuple):
    sources: list[Path]
    page: Path | None
    export: str
    caveat: str = ""


def locate_codes(
    project: Project, suite: Suite, checkout: Path | None = None, *, committed: bool = False
) -> Locations:
    """In the checkout; with none, the stand-in's; else the project's.

    For a `committed` page the stand-in's come first, so that PARITY_CHECKOUT cannot change it.
    """
    checkout, errors = checkout or default_checkout(project, suite), suite.file.errors or Errors()
    if (committed or not checkout) and (imitated := stand_in.codes(project, suite)):
        return Locations([imitated[0]], imitated[1], errors.export, STAND_IN)
    if not (root := checkout or project.root).is_dir():
        raise ParityError(f"the checkout {root} is not a folder.")
    page = root / errors.page if errors.page else None
    return Locations([root / source for source in errors.sources], page, errors.export)


def table_findings(table: CodeTable, export: Export) -> Iterator[Finding]:
    known, source = set(export.codes), shown(export.path)
    first: dict[str, CodeRow] = {}
    for row in table.rows:
        place = table.page.place(row.line)
        if not is_code(row.code):
            yield Finding(
                "reference", SCOPE, "", "table", f"has {quote(row.code)} for a code at {place}"
            )
        elif first.setdefault(row.code, row) is not row:
            problem = f"has a second row at {place}, after line {first[row.code].line + 1}"
            yield Finding("reference", SCOPE, row.code, "", f"{problem}. Keep one")
        elif row.code not in known:
            yield Finding(
                "reference", SCOPE, row.code, "", f"has a row at {place}, but {source} lacks it"
            )
        else:
            yield from (
                Finding("reference", SCOPE, row.code, "", text)
                for text in _row_problems(row, place)
            )
    for code in export.codes:
        if code not in first:
            problem = f"is in {source}, but has no row in {shown(table.page.path)}"
            yield Finding("reference", SCOPE, code, "", problem)


def _row_problems(row: CodeRow, place: str) -> Iterator[str]:
    answered = _YES.match(row.comparable) or _NO.match(row.comparable)
    cells = {"meaning": row.meaning, "comparable": row.comparable, "remediation": row.remediation}
    if answered:
        del cells["comparable"]
    unfilled = [name for name, text in cells.items() if _PLACEHOLDER.fullmatch(text)]
    if unfilled:
        yield f"is not filled in at {place}. Write its cells: {', '.join(unfilled)}"
    if not answered and "comparable" not in unfilled:
        yield f"has {quote(row.comparable)} under comparable at {place}. Write Yes or No"


def expected_codes(suite: Suite) -> dict[str, list[str]]:
    """Each code that a case expects, with the ids of those cases as they are declared."""
    cases: dict[str, dict[str, None]] = {}
    for case in suite.cases:
        if code := case.expect.get(FailureCode.key):
            cases.setdefault(code, {})[suite.origins[case.id].id] = None
    return {code: list(ids) for code, ids in cases.items()}


def case_findings(suite: Suite, table: CodeTable, export: Export) -> Iterator[Finding]:
    rows = {row.code: row for row in reversed(table.rows)}
    for code, ids in expected_codes(suite).items():
        expected = f"is expected by {', '.join(ids)} of the suite {suite.name}"
        if code not in export.codes:
            yield Finding(
                "reference", SCOPE, code, "", f"{expected}, but {shown(export.path)} lacks it"
            )
        elif (row := rows.get(code)) and not _YES.match(row.comparable):
            place = table.page.place(row.line)
            yield Finding(
                "reference", SCOPE, code, "", f"{expected}, but is not marked comparable at {place}"
            )


def copy_findings(export: Export, copies: Sequence[Export]) -> Iterator[Finding]:
    """A copy may hold fewer codes, but none that the first source lacks or names otherwise."""
    known, first = set(export.codes), shown(export.path)
    for copy in copies:
        other = shown(copy.path)
        explained = set()
        for name, code in copy.by_name.items():
            if (original := export.by_name.get(name, code)) != code:
                explained.add(code)
                problem = f"is the value of {name} in {first}, but {other} has {quote(code)}"
                yield Finding("reference", SCOPE, original, "", problem)
        for code in copy.codes:
            if code not in known and code not in explained:
                yield Finding("reference", SCOPE, code, "", f"is in {other}, but {first} lacks it")


def reference_findings(
    page: Page, export: Export, copies: list[Export], suite: Suite | None
) -> list[Finding]:
    findings = list(copy_findings(export, copies))
    if (table := find_code_table(page, set(export.codes))) is None:
        return [
            Finding("reference", SCOPE, "", "table", f"is missing from {shown(page.path)}"),
            *findings,
        ]
    findings += table_findings(table, export)
    return findings + list(case_findings(suite, table, export) if suite else ())
