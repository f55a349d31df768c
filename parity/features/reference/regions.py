"""The marked regions of pages: `<!-- parity:TABLE [SUITE] -->` to `<!-- /parity -->`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from parity.base.errors import ParityError
from parity.base.files import shown, sniff_encoding
from parity.features.reference.page import Page, margin, raw_cells
from parity.model.finding import Diff
from parity.model.textdiff import text_diff
from parity.suite.project import Project

_ANY_MARKER = re.compile(r"<!--\s*(parity\s*:|/\s*parity\b)", re.IGNORECASE)
_OPENING = re.compile(r"<!--\s*parity:\s*([\w-]+)(?:\s+(\S.*?))?\s*-->")
_CLOSING = re.compile(r"<!--\s*/parity(:[\w-]+)?\s*-->")


class Region(NamedTuple):
    table: str
    suite: str | None
    opening: int
    closing: int

    def drift(self, page: Page, table: list[str]) -> Diff | None:
        """Padding does not count: a formatter may change it, and one wider cell moves all of it."""
        saved, wanted = _content(page.lines[self.opening + 1 : self.closing]), _content(table)
        above = "\n" * (self.opening + 2)  # so that the diff's line numbers are the page's
        if saved == wanted:
            return None
        return text_diff(shown(page.path), above + saved, "generated", above + wanted)

    def filled(self, page: Page, table: list[str]) -> Page:
        indent = margin(page.lines[self.opening])
        lines = [(indent + line).rstrip() for line in ("", *table, "")]
        inside = range(self.opening + 1, self.closing)
        return page.edited(dict.fromkeys(inside, ()), {self.closing: lines})


def _content(lines: list[str]) -> str:
    rows = [[cell.strip() for cell in raw_cells(line)] for line in lines if line.strip("> \t\r\n")]
    rule = [[re.sub(r"^:?-+:?$", "-", cell) for cell in row] for row in rows[1:2]]
    return "\n".join(f"| {' | '.join(row)} |" for row in (*rows[:1], *rule, *rows[2:]))


def marked_pages(project: Project) -> Iterator[tuple[Page, list[Region]]]:
    paths: set[Path] = set()
    for pattern in project.settings.docs:
        try:
            paths.update(project.root.glob(pattern))
        except (ValueError, NotImplementedError):
            raise ParityError(
                f"the docs setting {pattern!r} is not a pattern from {project.root}."
            ) from None
    seen = set()
    for path in sorted(paths):
        installed = "node_modules" in path.relative_to(project.root).parts
        if path.is_file() and not installed and path.resolve() not in seen and _has_marker(path):
            seen.add(path.resolve())
            page = Page.read(path)
            if regions := list(_regions(page)):
                yield page, regions


def _has_marker(path: Path) -> bool:
    """A page with no marker is none of our business, even if it is not valid text."""
    data = path.read_bytes()
    return bool(_ANY_MARKER.search(data.decode(sniff_encoding(data)[0], errors="replace")))


def _regions(page: Page) -> Iterator[Region]:
    opened: Region | None = None
    for line in page.marker_lines(_ANY_MARKER):
        text = page.lines[line].lstrip("> \t").rstrip()
        if opened and _CLOSING.fullmatch(text):
            yield opened._replace(closing=line)
            opened = None
        elif marker := _OPENING.fullmatch(text):
            if opened:
                break
            opened = Region(marker[1], marker[2], line, line)
        else:
            raise ParityError(
                f"{page.place(line)}: {text[:80]!r} is out of place. Write `<!-- parity:TABLE -->` "
                "and then `<!-- /parity -->`, each on a line of its own."
            )
    if opened:
        raise ParityError(f"{page.place(opened.opening)} has no `<!-- /parity -->` after it.")
