"""A short diff of two texts, in time linear in their size."""

from collections.abc import Iterator
from itertools import zip_longest

from msgspec import Struct

from parity.base.display import visible_line

_CONTEXT = 2
_WINDOW_LINES = 200  # difflib is quadratic, so it sees only this much of each side
_MATCHED_LINES = 20_000
_SHOWN_LINES, _LAST_LINES = 40, 12
_SHOWN_COLUMNS = 160


class Diff(Struct, frozen=True, omit_defaults=True):
    """A bounded excerpt, with invisible characters spelled out.

    Each line starts with " " (both sides), "-" (left), "+" (right) or "@" (a remark).
    """

    left: str
    right: str
    lines: tuple[str, ...]
    texts: tuple[str, str] | None = None  # whole, and never stored

    def stored(self) -> "Diff":
        return Diff(self.left, self.right, self.lines)

    def whole(self) -> "Diff":
        """With nothing cut."""
        return Diff(self.left, self.right, tuple(_all_lines(*self.texts))) if self.texts else self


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
        # The end of a stream is where an exception is.
        ending = _ending(left, right) if old_cut or new_cut else lines[-_LAST_LINES:]
        lines = [*lines[: _SHOWN_LINES - _LAST_LINES], "@ some lines are not shown", *ending]
    return Diff(left_name, right_name, tuple(lines), (left, right))


def _ending(left: str, right: str) -> list[str]:
    old, new = (
        text[-20_000:].rstrip("\n").split("\n")[-_LAST_LINES // 2 :] for text in (left, right)
    )
    sides = (("-", old), ("+", new)) if old != new else ()
    return [sign + _excerpt(line, 0) for sign, lines in sides for line in lines if line]


def _all_lines(left: str, right: str) -> Iterator[str]:
    """Past a size, lines are only held against those of the same number."""
    from difflib import SequenceMatcher

    old, new = left.split("\n") if left else [], right.split("\n") if right else []
    if max(len(old), len(new)) <= _MATCHED_LINES:
        groups = SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)
        hunks = [[(tag == "equal", a, b, c, d) for tag, a, b, c, d in group] for group in groups]
    else:
        odd = (n for n, pair in enumerate(zip_longest(old, new)) if pair[0] != pair[1])
        hunks = [[(False, n, n + 1, n, n + 1)] for n in odd]
    for hunk in hunks:
        yield f"@ line {hunk[0][1] + 1}"
        for is_equal, a, b, c, d in hunk:
            yield from ((" " if is_equal else "-") + visible_line(line) for line in old[a:b])
            yield from () if is_equal else ("+" + visible_line(line) for line in new[c:d])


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
    tail = len(lines) - most // 2 if len(lines) > most else 0
    for index, line in enumerate(lines):
        if most // 2 <= index < tail:
            yield from [f"{sign}..."] * (index == most // 2)
            continue
        column = common_prefix(line, others[index]) if index < len(others) else 0
        yield sign + _excerpt(line, column)


def _excerpt(line: str, column: int) -> str:
    """The line, or of a long one the part around `column`."""
    start = 0 if column < _SHOWN_COLUMNS - 20 else column - _SHOWN_COLUMNS // 2
    end = start + _SHOWN_COLUMNS
    return "..." * (start > 0) + visible_line(line[start:end]) + "..." * (end < len(line))
