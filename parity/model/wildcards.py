"""Patterns with one wildcard for text within a line, and one for whole lines."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from parity.base.display import quote
from parity.base.errors import ParityError

_SECONDS, _SECONDS_A_MEGABYTE = 2, 2
_EXACT_DIFF_LINES = 2000  # past this, difflib takes its short cuts
Shown = list[tuple[str, int | None]]  # each line, and the line of the text that it stands for


class Wildcards(NamedTuple):
    word: str
    lines: str

    def are_in(self, pattern: str) -> bool:
        return self.word in pattern or (self.lines in pattern and self.lines in pattern.split("\n"))

    def fix_nothing(self, pattern: str) -> bool:
        """Whether the pattern has wildcards, and no text beside them."""
        kept = (line for line in pattern.split("\n") if line.strip() != self.lines)
        return bool(pattern.strip()) and not "".join(kept).replace(self.word, "").strip()

    def quiet(self, pattern: str, text: str, *, unordered: bool = False) -> str:
        """The text, with each line that matches spelled as the pattern has it.

        So it equals the pattern exactly when all of it matches, and differs only where it does not.
        """
        return "\n".join(line for line, _ in self.shown(pattern, text, unordered=unordered))

    def shown(self, pattern: str, text: str, *, unordered: bool = False) -> Shown:
        wanted, lines = pattern.split("\n"), text.split("\n")
        matcher = _Matcher(self, pattern, len(text))
        # The last newline is no line: it cannot be reordered, and lines before it need not end so.
        ends = len(wanted) > 1 and not wanted[-1]
        if ends and (not lines[-1] or wanted[-2] == self.lines):
            wanted, lines = wanted[:-1], lines[: -1 if not lines[-1] else None]
        else:
            ends = False
        if unordered:
            shown = matcher.in_any_order(wanted, lines)
        else:
            shown = matcher.whole(wanted, lines) or matcher.nearest(wanted, lines)
        return [*shown, *[("", None)] * ends]


IN_SUITES, IN_GOLDENS = Wildcards("[..]", "..."), Wildcards("⟦..⟧", "⟦...⟧")


class _Matcher:
    """Nothing backtracks: each piece takes the first place where it fits."""

    def __init__(self, marks: Wildcards, pattern: str, size: int) -> None:
        self._word, self._any, self._pattern = marks.word, marks.lines, pattern
        self._deadline = time.thread_time() + _SECONDS + _SECONDS_A_MEGABYTE * size / 1e6
        self._steps = 0

    def fits(self, wanted: str, line: str) -> bool:
        self._steps += 1
        if not self._steps % 1024 and time.thread_time() > self._deadline:
            raise ParityError(
                f"the pattern {quote(self._pattern)} takes too long to match. Give its lines more "
                "fixed text."
            )
        if self._word not in wanted:
            return wanted == line
        first, *middle, last = wanted.split(self._word)
        position, end = len(first), len(line) - len(last)
        if not (position <= end and line.startswith(first) and line.endswith(last)):
            return False
        for piece in middle:
            if (position := line.find(piece, position, end)) < 0:
                return False
            position += len(piece)
        # The CR of a CRLF is the line's ending, and no text in it.
        return not (position < end and not last.strip("\r") and line[end - 1] == "\r")

    def whole(self, wanted: Sequence[str], lines: Sequence[str]) -> Shown | None:
        """None unless all of it matches."""
        shown: Shown = []
        position, floats = 0, False
        runs = [(is_any, list(run)) for is_any, run in groupby(wanted, self._any.__eq__)]
        for number, (is_any, run) in enumerate(runs, 1):
            if is_any:
                shown, floats = shown + [(line, None) for line in run], True
                continue
            last = len(lines) - len(run)
            first = max(position, last) if floats and number == len(runs) else position
            starts = range(first, (last if floats else min(position, last)) + 1)
            fitting = (
                at for at in starts if all(self.fits(w, lines[at + n]) for n, w in enumerate(run))
            )
            if (start := next(fitting, None)) is None:
                return None
            position, floats = start + len(run), False
            shown += zip(run, range(start, position), strict=True)
        return shown if floats or position == len(lines) else None

    def nearest(self, wanted: Sequence[str], lines: Sequence[str]) -> Shown:
        from difflib import SequenceMatcher

        fixed = set(wanted) - {self._any}
        loose = [each for each in dict.fromkeys(wanted) if self._word in each]
        loose.sort(key=lambda each: -len(each))
        keys = [
            line if line in fixed else next((w for w in loose if self.fits(w, line)), None)
            for line in lines
        ]
        is_long = max(len(wanted), len(lines)) > _EXACT_DIFF_LINES
        shown: Shown = []
        for tag, a, b, c, d in SequenceMatcher(None, wanted, keys, is_long).get_opcodes():
            if tag == "equal":
                shown += zip(wanted[a:b], range(c, d), strict=True)
            else:
                shown += self._unmatched(list(wanted[a:b]), lines, range(c, d))
        return shown

    def _unmatched(self, wanted: list[str], lines: Sequence[str], span: range) -> Shown:
        """A wildcard takes the lines that the pattern's other lines have no place for."""
        if self._any not in wanted:
            pairs = zip([*wanted, *[self._any] * len(span)], span, strict=False)
            return [(w if self.fits(w, lines[n]) else lines[n], n) for w, n in pairs]
        before, after = wanted.index(self._any), wanted[::-1].index(self._any)
        front, rest = span[:before], span[before:]
        back = rest[max(0, len(rest) - after) :]
        return [
            *self._unmatched(wanted[:before], lines, front),
            (self._any, None),
            *self._unmatched(wanted[len(wanted) - after :], lines, back),
        ]

    def in_any_order(self, wanted: Sequence[str], lines: Sequence[str]) -> Shown:
        """Each line of the pattern takes a line of its own."""
        owners: dict[int, int] = {}  # of each line
        places: dict[str, list[int]] = {}
        for number, line in enumerate(lines):
            places.setdefault(line, []).append(number)
        loose = [n for n, each in enumerate(wanted) if self._word in each]
        for number, each in enumerate(wanted):
            if each != self._any and self._word not in each and places.get(each):
                owners[places[each].pop()] = number
        free = [number for number in range(len(lines)) if number not in owners]
        fitting = {
            each: [n for n in free if self.fits(each, lines[n])]
            for each in {wanted[number] for number in loose}
        }

        def seat(number: int, tried: set[int]) -> bool:
            """By moving other patterns to other lines that they fit, if need be."""
            for line in sorted(fitting[wanted[number]], key=owners.__contains__):
                if line not in tried and self.fits(wanted[number], lines[line]):
                    tried.add(line)
                    if line not in owners or seat(owners[line], tried):
                        owners[line] = number
                        return True
            return False

        for number in loose:
            seat(number, set())
        return list(self._in_the_patterns_order(wanted, lines, owners))

    def _in_the_patterns_order(
        self, wanted: Sequence[str], lines: Sequence[str], owners: dict[int, int]
    ) -> Iterator[tuple[str, int | None]]:
        seats = {number: line for line, number in owners.items()}
        spare = (n for n in range(len(lines)) if n not in owners and self._any not in wanted)
        for number, each in enumerate(wanted):
            if each == self._any or number in seats:
                yield each, seats.get(number)
            elif (line := next(spare, None)) is not None:
                yield lines[line], line
        yield from ((lines[line], line) for line in spare)
