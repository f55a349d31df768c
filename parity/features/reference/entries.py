"""What every reader of exported codes produces, and the rules they share."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from parity.base.errors import suggestion


class Entry(NamedTuple):
    name: str  # its key or member name; empty in a list
    code: str | None  # None for an enum member that states no value
    line: int


class Unreadable(Exception):
    """Part of the export cannot be known without running it."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class NoExport(Exception):
    pass


def choose_export(wanted: str, declared: Collection[str], likely: Sequence[str]) -> str:
    """The wanted name; with none wanted, the file's only object, list or enum."""
    if wanted in declared:
        return wanted
    if wanted:
        raise NoExport(f"does not declare {wanted} at its top level. {suggestion(wanted, likely)}")
    if len(likely) == 1:
        return likely[0]
    if not likely:
        raise NoExport("declares no object, list or enum of codes.")
    raise NoExport(f"declares {', '.join(likely)}. Name one with --export or errors.export.")


def not_a_literal(line: int, source: str) -> Unreadable:
    first = source.strip().partition("\n")[0].strip()
    return Unreadable(line, f"`{first[:60]}` is known only when the code runs")
