"""Text for the cells of a generated table."""

import re
from collections.abc import Iterable

from parity.report.tables import markdown_text
from parity.visible import visible

_MOST_LISTED = 12


def code(text: str) -> str:
    """A code span that holds any text, backticks and pipes included."""
    shown = visible(text).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    pad = " " * (shown.strip(" `") != shown)
    return f"{fence}{pad}{shown}{pad}{fence}" if shown else "empty"


def codes(texts: Iterable[str], most: int | None = _MOST_LISTED) -> str:
    items = list(texts)
    listed = ", ".join(map(code, items[:most]))
    return f"{listed} and {len(items) - most:,} more" if most and len(items) > most else listed


def prose(text: str) -> str:
    """A help text, whose only markup is backticks."""
    parts = re.split(r"`([^`]+)`", text)
    return "".join((code if i % 2 else markdown_text)(part) for i, part in enumerate(parts))
