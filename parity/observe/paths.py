"""Replacing every spelling of a known folder with its placeholder."""

import json
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

_DRIVE = re.compile(r"[A-Za-z]:")
# As printed, as escaped inside JSON or a repr, and as JSON may escape a slash.
_SEPARATOR = r"(?:\\/|\\\\|\\|/)"
_PREFIX = r"(?:file:/{2,3}|file:/|\\\\\\\\\?\\\\|\\\\\?\\|//\?/)"
# A colour code, or an escape such as \n, may touch the path though it ends in a letter.
_TOUCHING = re.compile(r"(?:(?:\x1b|\\u001b)\[[0-9;]*m|\\[nrt]|(?:^|\s)-[A-Za-z])\Z")
_INSIDE_A_NAME = re.compile(r"[\w.~-]")
_ENDS_THERE = r"(?![\w~-]|\.\w)"


class PathNames:
    """Known folders by placeholder. `printed` collects the placeholders that were needed."""

    def __init__(self, spellings: Mapping[str, Sequence[str]], programs: Sequence[str]) -> None:
        self.programs = programs  # what the CLI may call itself
        self.printed: set[str] = set()
        self._folders = [
            (spelling, placeholder)
            for placeholder, known in spellings.items()
            for spelling in known
            if len(spelling.rstrip("/\\")) > 2 * bool(_DRIVE.match(spelling))  # never a bare root
        ]

    def replace(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        lowered = text.lower()
        present = [folder for folder in self._folders if _may_hold(lowered, folder[0])]
        for spelling, placeholder in sorted(present, key=lambda folder: -_depth(folder[0])):
            text = self._replace_one(text, spelling, placeholder)
        return text

    def _replace_one(self, text: str, spelling: str, placeholder: str) -> str:
        def swap(match: re.Match[str]) -> str:
            before = text[max(0, match.start() - 40) : match.start()]
            in_a_path = _INSIDE_A_NAME.match(before[-1:]) or before.endswith(tuple(self.printed))
            if in_a_path and not _TOUCHING.search(before):
                return match.group()
            self.printed.add(placeholder)
            return placeholder

        return _pattern(spelling).sub(swap, text)


def _parts(spelling: str) -> list[str]:
    return re.split(r"[\\/]", spelling.rstrip("/\\"))


def _depth(spelling: str) -> int:
    """Deeper first. By depth, not length: a short name of a folder is inside its long parent."""
    return len(_parts(spelling)) * 10_000 + len(spelling)


def _forms(part: str) -> list[str]:
    """A folder's name as itself, in a URL, and in ASCII-only JSON."""
    forms = [
        part,
        quote(part, errors="surrogateescape"),
        quote(part, "!$&'()*+,:;=@", errors="surrogateescape"),
        json.dumps(part)[1:-1],
    ]
    return list(dict.fromkeys(forms))


def _may_hold(lowered: str, spelling: str) -> bool:
    """A cheap test that spares most outputs the cost of compiling a pattern."""
    last = spelling.rstrip("/\\").replace("\\", "/").rpartition("/")[2]
    if last.isascii() and last.isalnum() and last.lower() not in lowered:
        return False
    return all(any(form.lower() in lowered for form in _forms(p)) for p in _parts(spelling))


def _pattern(spelling: str) -> re.Pattern[str]:
    parts = ("(?:" + "|".join(map(re.escape, _forms(part))) + ")" for part in _parts(spelling))
    windows = _DRIVE.match(spelling) or spelling.startswith("\\\\")
    body = _SEPARATOR.join(parts)
    return re.compile(f"{_PREFIX}?{body}{_ENDS_THERE}", re.IGNORECASE if windows else 0)


def drop_exe(text: str, names: Sequence[str]) -> str:
    """`tool.exe` as `tool`, for the target's own names only."""
    if not names or (".exe" not in text and ".EXE" not in text):
        return text
    own = "|".join(map(re.escape, names))
    return re.sub(rf"(?:(?<![\w.-])|(?<=[0-9\[]m))({own})\.(?:exe|EXE)(?!\w|\.\w)", r"\1", text)
