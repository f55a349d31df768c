"""The differences that a suite accepts on one platform. Nothing else is ever folded away."""

import re
from typing import Any, NamedTuple

from msgspec.structs import replace

from parity.model.artifact import Artifact
from parity.model.case import Case
from parity.model.policy import Known

_SEPARATOR = re.compile(r"/|\\\\?")  # doubled, as JSON text or a repr has it
_CRLF = re.compile(r"(?<!\r)\r\n")  # CR CR LF is a bug everywhere
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def unix_newlines(text: str) -> str:
    return _CRLF.sub("\n", text) if "\r" in text else text


class Tolerance(NamedTuple):
    known: tuple[Known, ...] = ()
    separators: bool = False
    newlines: bool = False

    @classmethod
    def of(cls, artifact: Artifact, case: Case, *, stream: bool) -> "Tolerance":
        """For a whole stream, or else for a file or a string inside JSON."""
        rules, windows = artifact.rules, artifact.platform == "win32"
        names = (artifact.family, artifact.platform_name) if rules.known else ()
        return cls(
            tuple(k for k in rules.known if k.platform in names and k.covers(case.id)),
            windows and case.native_paths,
            windows and stream and rules.strict and rules.shape.native_newlines,
        )

    def against(self, other: "Tolerance") -> "Tolerance":
        """What may differ between this side and that one."""
        own = [k for k in self.known if k not in other.known]
        theirs = [k for k in other.known if k not in self.known]
        turned = [replace(k, text=k.instead_of, instead_of=k.text) for k in theirs]
        return Tolerance(
            (*own, *turned), self.separators > other.separators, self.newlines > other.newlines
        )

    def fold(self, text: str) -> str:
        text = self._without_known(text)
        return _SEPARATOR.sub("/", text) if self.separators and "\\" in text else text

    def _without_known(self, text: str) -> str:
        text = unix_newlines(text) if self.newlines else text
        for known in self.known:
            text = known.fold(text)
        return text

    def accepts(self, wanted: str, actual: str) -> bool:
        """In one direction only: a backslash may stand for a slash, and never a slash for one."""
        if self.fold(wanted) != self.fold(actual):
            return False
        marks = (_SEPARATOR.findall(self._without_known(text)) for text in (wanted, actual))
        return all(known.uses(actual) >= known.uses(wanted) for known in self.known) and all(
            ours in ("/", theirs) for ours, theirs in zip(*marks, strict=True)
        )

    def toward(self, wanted: Any, actual: Any) -> Any:
        """`actual`, with each string or line that is accepted spelled as `wanted` has it.

        What then still differs is a finding, and is as it was printed.
        """
        if not any(self):
            return actual
        if isinstance(wanted, str) and isinstance(actual, str):
            if wanted == actual or self.accepts(wanted, actual):
                return wanted
            return "".join(self._renamed(_LINE.findall(wanted), _LINE.findall(actual)))
        if isinstance(wanted, list) and isinstance(actual, list):
            return [*map(self.toward, wanted, actual), *actual[len(wanted) :]]
        if isinstance(wanted, dict) and isinstance(actual, dict):
            keys = self._renamed(list(wanted), list(actual))
            pairs = zip(
                keys if len(set(keys)) == len(keys) else actual, actual.values(), strict=True
            )
            return {key: self.toward(wanted.get(key), value) for key, value in pairs}
        return actual

    def _renamed(self, wanted: list[str], actual: list[str]) -> list[str]:
        twins, exact = {self.fold(text): text for text in wanted}, set(wanted)
        found = (
            (text, text if text in exact else twins.get(self.fold(text), text)) for text in actual
        )
        return [twin if self.accepts(twin, text) else text for text, twin in found]
