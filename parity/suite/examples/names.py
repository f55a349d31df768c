"""What a page may call the suite's own CLI."""

import json
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from parity.suite.model import Suite

_INTERPRETER = re.compile(r"py(thon[\d.]*)?|node|sh|bash|ruby|perl")


class OwnNames:
    def __init__(self, suite: Suite, root: Path) -> None:
        spec = suite.file.target
        program, *rest = [_name(word) for word in spec.command] or [""]
        if _INTERPRETER.fullmatch(program):
            program = next((word for word in rest if not word.startswith("-")), "")
        package = re.split(r"(?<=.)[@=<>~!\[ ]", spec.package.removeprefix("pypi:"))[0]
        names = {suite.name, spec.bin, program, _name(spec.entry), _name(package)}
        with suppress(OSError, ValueError, AttributeError):
            bins = json.loads((root / "package.json").read_bytes()).get("bin", {}).items()
            names |= {n for n, path in bins if PurePosixPath(path) == PurePosixPath(spec.entry)}
        self.first = suite.name
        self._names = (names | {PurePosixPath(name).stem for name in names}) - {""}

    def arguments(self, words: list[str]) -> list[str] | None:
        """None unless the words start the CLI."""
        start = 0
        if words and _INTERPRETER.fullmatch(words[0]) and words[0] not in self._names:
            start = 2 if words[1:2] == ["-m"] else 1
        is_own = words[start:] and _name(words[start]) in self._names
        return words[start + 1 :] if is_own else None


def _name(word: str) -> str:
    return PurePosixPath(word).name.removesuffix(".exe")
