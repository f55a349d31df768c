"""A short diff of two texts, in time linear in their size."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from parity.base.display import visible_line

_CONTEXT = 2
_WINDOW_LINES = 200  # difflib is quadratic, so it sees only this much of each side
_SHOWN_LINES = 40
_SHOWN_COLUMNS = 160


class Diff(Struct, frozen=True):
    """A bounded excerpt, with invisible characters spelled out.

    Each line starts with " " (both sides), "-" (left), "+" (right) or "@" (a remark).
    """

    left: str
    right: str
    lines: tuple[str, ...]


def common_prefix(left: str, right: str) -> int:
    start, step = 0, 1 << 16
    shorter = min(len(left), len(right))
    while step and start < shorter:
        if left[start : start + step] == right[start : start + step]:
            start += step
        else:
            step //= 2
    return min(start, shorter)


def text_diff(left_name: str, left: str, right_name: str, right: str) -> Diff:
    from difflib import SequenceMatcher

    start = common_prefix(left, right) + 1
    for _ in range(_CONTEXT + 1):
        start = left.rfind("\n", 0, max(start - 1, 0)) + 1
    skipped = left.count("\n", 0, start)
    old, old_cut = _window(left, start)
    new, new_cut = _window(right, start)
    groups = list(SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT))
    if old_cut or new_cut:
        # Where the windows end, lines differ only because one window is ahead of the other.
        groups = groups[:1] + [g for g in groups[1:] if g[-1][2] < len(old) and g[-1][4] < len(new)]
    lines: list[str] = []
    for group in groups:
        lines.append(f"@ line {skipped + group[0][1] + 1}")
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                lines += [f" {_excerpt(line, 0)}" for line in old[old_from:old_to]]
            else:
                lines += _changed("-", old[old_from:old_to], new[new_from:new_to])
                lines += _changed("+", new[new_from:new_to], old[old_from:old_to])
    if len(lines) > _SHOWN_LINES or old_cut or new_cut:
        lines = [*lines[:_SHOWN_LINES], "@ later lines are not shown"]
    return Diff(left_name, right_name, tuple(lines))


def whole_diff(left: str, right: str) -> Iterator[str]:
    """With nothing cut, for a change that someone is to accept."""
    from difflib import unified_diff

    lines = unified_diff(left.split("\n")[:-1], right.split("\n")[:-1], lineterm="")
    return (line[0] + visible_line(line[1:]) for line in islice(lines, 2, None))


def _window(text: str, start: int) -> tuple[list[str], bool]:
    lines: list[str] = []
    while len(lines) < _WINDOW_LINES:
        end = text.find("\n", start)
        lines.append(text[start:] if end < 0 else text[start:end])
        if end < 0:
            return (lines if text else []), False
        start = end + 1
    return lines, True


def _changed(sign: str, lines: list[str], others: list[str]) -> Iterator[str]:
    most = _SHOWN_LINES // 3
    for index, line in enumerate(lines[:most]):
        column = common_prefix(line, others[index]) if index < len(others) else 0
        yield sign + _excerpt(line, column)
    if len(lines) > most:
        yield f"{sign}..."


def _excerpt(line: str, column: int) -> str:
    """The line, or of a long one the part around `column`."""
    start = 0 if column < _SHOWN_COLUMNS - 20 else column - _SHOWN_COLUMNS // 2
    end = start + _SHOWN_COLUMNS
    return "..." * (start > 0) + visible_line(line[start:end]) + "..." * (end < len(line))
