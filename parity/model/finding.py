"""What every check produces."""

from msgspec import Struct


class Diff(Struct, frozen=True):
    """A bounded excerpt, with invisible characters spelled out.

    Each line starts with " " (both sides), "-" (left), "+" (right) or "@" (a remark).
    """

    left: str
    right: str
    lines: tuple[str, ...]


class Finding(Struct, frozen=True, omit_defaults=True):
    """One thing that did not hold, printed as `scope:case.path text`."""

    scope: str
    case: str
    path: str
    text: str
    diff: Diff | None = None
    sides: tuple[str, ...] = ()  # the sides at fault, where that is known

    @property
    def message(self) -> str:
        place = f"{self.case}.{self.path}" if self.case and self.path else self.case or self.path
        return f"{self.scope}:{place} {self.text}"
