"""A terminal's screen and scrollback, on pyte, with the sequences that pyte does not know."""

import codecs
import copy
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import pyte
from wcwidth import wcwidth

from parity.model.case import Terminal

_SEQUENCE = re.compile(
    r"(\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-OQ-WYZ\\`-~]))"
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b]*\x1b?|[ -/]*)\Z")
_KNOWN = re.compile(r"\x1b(?:\[\??[\d;]*[@-~]|[78DEHMc])")
_COLON_COLOUR = re.compile(r"([34]8):2:(?:\d*:)?(\d+):(\d+):(\d+)|([34]8):5:(\d+)|(\d+)(?::\d*)+")
_OTHER_SCREEN = re.compile(r"\x1b\[\?(?:\d+;)*(?:47|1047|1049)(?:;\d+)*([hl])")
_UNDRAWN = re.compile("[\0-\x06\x0e-\x1f\x7f-\x9f]")  # pyte drops the text after one
_SAME_AS = {"\x1b[s": "\x1b7", "\x1b[u": "\x1b8", "\x1b[?6n": "\x1b[6n"}
_APPLICATION_CURSOR = 1 << 5  # pyte shifts private modes
_STYLES = {"bold": "bold", "italics": "italic", "underscore": "underlined", "reverse": "reversed"}


class _Page(pyte.Screen):
    def __init__(self, terminal: Terminal, reply: Callable[[bytes], None]) -> None:
        self.history: list[str] = []
        self.main: tuple[Any, Any] | None = None  # while the other screen is shown
        self.wipes = 0
        self._shows_styles, self._reply = terminal.colour, reply
        super().__init__(terminal.columns, terminal.rows)

    def write_process_input(self, data: str) -> None:
        self._reply(data.encode())

    def draw(self, data: str) -> None:
        """pyte drops all that follows a character with no width."""
        for has_width, run in [(True, data)] if data.isascii() else groupby(data, _has_width):
            if has_width:
                super().draw("".join(run))
            else:
                row, x = self.buffer[self.cursor.y], max(self.cursor.x - 1, 0)
                row[x] = row[x]._replace(data=row[x].data + "".join(run))

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and not top and self.main is None:
            self.history.append(self.row(0))
        super().index()

    def erase_in_display(self, how: int = 0, *args: Any, **options: Any) -> None:
        self.wipes += how > 1 or not (how or self.cursor.x or self.cursor.y)
        if how == 3:
            self.history.clear()
        else:
            super().erase_in_display(how, *args, **options)

    def scroll(self, rows: int, *, up: bool) -> None:
        (top, bottom), y = self.margins or (0, self.lines - 1), self.cursor.y
        self.cursor.y = bottom if up else top
        for _ in range(min(rows, self.lines)):
            self.index() if up else self.reverse_index()
        self.cursor.y = y

    def switch(self, *, to_the_other: bool) -> None:
        self.wipes += 1
        if to_the_other and self.main is None:
            self.main = copy.copy(self.buffer), copy.copy(self.cursor)
            self.buffer.clear()
        elif self.main and not to_the_other:
            (self.buffer, self.cursor), self.main = self.main, None

    def row(self, y: int) -> str:
        line = self.buffer[y]
        cells = [line[x] for x in range(min(max(line, default=-1) + 1, self.columns))]
        while cells and cells[-1].data == " ":
            cells.pop()
        if not self._shows_styles:
            return "".join(cell.data for cell in cells)
        runs = ((style, "".join(c.data for c in run)) for style, run in groupby(cells, _style_of))
        return "".join(f"⟦{style}⟧{text}⟦/⟧" if style else text for style, text in runs)


def _has_width(character: str) -> bool:
    return bool(wcwidth(character) > 0)


def _style_of(cell: Any) -> str:
    words = [word for name, word in _STYLES.items() if getattr(cell, name)]
    words += [cell.fg] * (cell.fg != "default") + [f"on {cell.bg}"] * (cell.bg != "default")
    return " ".join(words).replace("brown", "yellow")


class Screen:
    def __init__(self, terminal: Terminal, reply: Callable[[bytes], None]) -> None:
        """`reply` gets the answers to the command's queries."""
        self._page = _Page(terminal, reply)
        self._stream = pyte.Stream(self._page)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""

    @property
    def wipes(self) -> int:
        """How often all of it has been cleared."""
        return self._page.wipes

    @property
    def is_in_application_mode(self) -> bool:
        return _APPLICATION_CURSOR in self._page.mode

    def feed(self, data: bytes) -> None:
        text = self._unfinished + self._decoder.decode(data)
        end = found.start() if (found := _UNFINISHED.search(text)) else len(text)
        text, self._unfinished = text[:end], text[end:]
        for number, part in enumerate(_SEQUENCE.split(text)):
            if number % 2:
                self._obey(_SAME_AS.get(part, part))
            elif part:
                self._stream.feed(_UNDRAWN.sub("", part))

    def _obey(self, sequence: str) -> None:
        if sequence.endswith("m"):
            sequence = _COLON_COLOUR.sub(_with_semicolons, sequence)
        if found := _OTHER_SCREEN.fullmatch(sequence):
            self._page.switch(to_the_other=found[1] == "h")
        elif found := re.fullmatch(r"\x1b\[(\d{0,4})([ST])", sequence):
            self._page.scroll(int(found[1] or 1), up=found[2] == "S")
        elif _KNOWN.fullmatch(sequence):
            with suppress(
                TypeError, ValueError, UnboundLocalError
            ):  # parameters that are new to it
                self._stream.feed(sequence)

    def lines(self) -> Iterator[str]:
        yield from self._page.history
        yield from map(self._page.row, range(self._page.lines))

    def text(self) -> str:
        body = "\n".join(self.lines()).rstrip("\n")
        return body + "\n" * bool(body)


def _with_semicolons(found: re.Match[str]) -> str:
    kind, *numbers = filter(None, found.groups())
    return ";".join([kind, *(["2" if len(numbers) > 1 else "5"] if numbers else []), *numbers])
