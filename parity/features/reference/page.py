"""A Markdown file, parsed as GitHub would and edited by whole lines, and its marked regions."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parity.base.errors import ParityError
from parity.base.files import SavedText, codec_of, read_saved, shown, write_atomic
from parity.model.textdiff import Diff, text_diff
from parity.suite.project import Project

if TYPE_CHECKING:
    from markdown_it.token import Token

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")  # str.splitlines knows more than Markdown
_ZERO_WIDTH = re.compile(
    "[\u00ad\u200b-\u200f\u2060\ufeff]"
)  # pasted in, or put in to let a code wrap
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ANY_MARKER = re.compile(r"<!--\s*(parity\s*:|/\s*parity\b)", re.IGNORECASE)
_OPENING = re.compile(r"<!--\s*parity:\s*([\w-]+)(?:\s+(\S.*?))?\s*-->")
_CLOSING = re.compile(r"<!--\s*/parity(:[\w-]+)?\s*-->")


class TableRow(NamedTuple):
    line: int  # counted from 0
    cells: list[str]  # as a reader sees them, without markup


class Page:
    def __init__(self, path: Path, saved: SavedText) -> None:
        self.path, self.saved = path, saved
        self.lines: list[str] = _LINE.findall(saved.text)  # each with its own ending

    @classmethod
    def read(cls, path: Path) -> "Page":
        return cls(path, read_saved(path, "page"))

    def place(self, index: int) -> str:
        return f"{shown(self.path)}:{index + 1}"

    @cached_property
    def _tokens(self) -> list["Token"]:
        from markdown_it import MarkdownIt

        return MarkdownIt("commonmark").enable("table").parse(self.saved.clean)

    def tables(self) -> list[list[TableRow]]:
        """Each table's rows, the header first. One in a code fence or a comment is no table."""
        tables: list[list[TableRow]] = []
        in_row = False
        for token in self._tokens:
            if token.type == "table_open":
                tables.append([])
            elif token.type in ("tr_open", "tr_close"):
                if in_row := token.map is not None:
                    tables[-1].append(TableRow(token.map[0], []))
            elif token.type == "inline" and in_row:
                tables[-1][-1].cells.append(_plain(token))
        return tables

    def lines_in(self, block: str) -> Iterator[int]:
        """The lines of every `html_block`, or every `paragraph_open`."""
        for token in self._tokens:
            if token.type == block and token.map:
                yield from range(*token.map)

    def marker_lines(self, marker: re.Pattern[str]) -> list[int]:
        """The lines where the pattern matches HTML, and not an example in a fence or backticks."""
        lines = [line for line in self.lines_in("html_block") if marker.search(self.lines[line])]
        for token in self._tokens:
            html = (part.content for part in token.children or () if part.type == "html_inline")
            if token.map and any(map(marker.search, html)):
                lines += [n for n in range(*token.map) if marker.search(self.lines[n])][:1]
        return sorted(lines)

    def edited(self, replaced: dict[int, Sequence[str]], added: dict[int, list[str]]) -> "Page":
        """With some lines replaced, and some added before a line. The rest keep their bytes."""
        newline = self.saved.newline
        lines: list[str] = []
        for index in range(len(self.lines) + 1):
            new = [*added.get(index, ()), *replaced.get(index, ())]
            if new and lines and not lines[-1].endswith(("\r", "\n")):
                lines[-1] += newline
            lines += [line + newline for line in new]
            lines += [] if index in replaced else self.lines[index : index + 1]
        return Page(self.path, self.saved._replace(text="".join(lines)))

    def diff(self, wanted: "Page") -> Diff:
        return text_diff(shown(self.path), self.saved.clean, "in step", wanted.saved.clean)

    def save(self) -> None:
        write_atomic(self.path, self.saved.encode(self.saved.text))


def raw_cells(line: str) -> list[str]:
    """A table line's cells, with their markup and padding."""
    cells = _CELL_BORDER.split(line.strip().lstrip("> \t"))
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def margin(line: str) -> str:
    """What puts the line inside a list item or a quotation."""
    return line[: len(line) - len(line.lstrip("> \t"))]


def _plain(inline: "Token") -> str:
    shown_kinds = ("text", "code_inline")
    text = "".join(t.content for t in inline.children or () if t.type in shown_kinds)
    return _ZERO_WIDTH.sub("", text).strip()


class Region(NamedTuple):
    """From `<!-- parity:TABLE [SUITE] -->` to `<!-- /parity -->`."""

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
    return bool(_ANY_MARKER.search(data.decode(codec_of(data)[0], errors="replace")))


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
