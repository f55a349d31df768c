"""Tables, for a terminal and for Markdown, and the text of their cells."""

import re
from collections.abc import Sequence

from parity.base.display import code_span, visible
from parity.report.model import Table

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]~$|@#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)")


def markdown_text(text: str) -> str:
    """Any text as inert inline Markdown, fit for a table cell."""
    escaped = visible(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", escaped)


def render(headers: Sequence[str], rows: Sequence[Sequence[str]], style: str) -> str:
    """Cells go in as they are. Padding is by length, whether or not wcwidth is installed."""
    import tabulate

    tabulate.WIDE_CHARS_MODE = False
    return tabulate.tabulate(rows, headers, tablefmt=style, disable_numparse=True)


def terminal_table(table: Table) -> str:
    rows = [[visible(cell) for cell in row] for row in table.rows]
    return render([visible(header) for header in table.headers], rows, "simple")


def markdown_table(table: Table) -> str:
    rows = [[markdown_text(cell) for cell in row] for row in table.rows]
    return render([markdown_text(header) for header in table.headers], rows, "github")


def prose(text: str) -> str:
    """A help text, whose only markup is backticks."""
    parts = re.split(r"`([^`]+)`", text)
    return "".join((code_span if i % 2 else markdown_text)(part) for i, part in enumerate(parts))
