"""Where the exported codes are, and holding the table, the cases and other copies to them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from parity.base.display import quote
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.features.reference.code_table import CodeRow, CodeTable, is_code
from parity.features.reference.exports import Export
from parity.model.artifact import STAND_IN
from parity.model.finding import Finding
from parity.suite import stand_in
from parity.suite.model import Errors, Suite
from parity.suite.project import Project
from parity.targets.resolve import default_checkout

SCOPE = "codes"
_PLACEHOLDER = re.compile(r"\W*((TODO|TBD|FIXME)\b.*|(?i:todo|tbd|fixme)\W*)?", re.DOTALL)
_YES = re.compile(r"(yes|y|true)\b|[✓✔✅☑]", re.IGNORECASE)
_NO = re.compile(r"(no|n|false)\b|[✗✘✖❌]", re.IGNORECASE)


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
            yield Finding(SCOPE, "", "table", f"has {quote(row.code)} for a code at {place}")
        elif first.setdefault(row.code, row) is not row:
            problem = f"has a second row at {place}, after line {first[row.code].line + 1}"
            yield Finding(SCOPE, row.code, "", f"{problem}. Keep one")
        elif row.code not in known:
            yield Finding(SCOPE, row.code, "", f"has a row at {place}, but {source} lacks it")
        else:
            yield from (Finding(SCOPE, row.code, "", text) for text in _row_problems(row, place))
    for code in export.codes:
        if code not in first:
            problem = f"is in {source}, but has no row in {shown(table.page.path)}"
            yield Finding(SCOPE, code, "", problem)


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
        if code := case.expect.stderr_code:
            cases.setdefault(code, {})[suite.origins[case.id].id] = None
    return {code: list(ids) for code, ids in cases.items()}


def case_findings(suite: Suite, table: CodeTable, export: Export) -> Iterator[Finding]:
    rows = {row.code: row for row in reversed(table.rows)}
    for code, ids in expected_codes(suite).items():
        expected = f"is expected by {', '.join(ids)} of the suite {suite.name}"
        if code not in export.codes:
            yield Finding(SCOPE, code, "", f"{expected}, but {shown(export.path)} lacks it")
        elif (row := rows.get(code)) and not _YES.match(row.comparable):
            place = table.page.place(row.line)
            yield Finding(SCOPE, code, "", f"{expected}, but is not marked comparable at {place}")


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
                yield Finding(SCOPE, original, "", problem)
        for code in copy.codes:
            if code not in known and code not in explained:
                yield Finding(SCOPE, code, "", f"is in {other}, but {first} lacks it")
