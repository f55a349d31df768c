"""The suite-wide rules for reading output. An artifact records them, so it can be replayed."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from parity.base.tomlkeys import Keys, doc

Stream = Literal["stdout", "stderr", "either"]


class ErrorRule(Keys, frozen=True):
    pattern: Annotated[str, doc("Regex whose first group is a failure's code.")] = ""
    json_path: Annotated[str, doc("JSONPath to the code; tried before `pattern`.")] = ""
    stream: Annotated[Stream, doc("Where to look; `either` tries stderr first.")] = "either"
    fallback: Annotated[str, doc("The code of a failure that prints none.")] = ""


class ShapeRule(Keys, frozen=True):
    require_zero: Annotated[
        bool, doc("Fail `collect` on any CRLF or backslash in a `shape_parity` case.")
    ] = False
    native_newlines: Annotated[bool, doc("Accept CRLF on Windows.")] = False


class NoiseRule(Keys, frozen=True):
    pattern: Annotated[str, doc("Regex; a line in which it matches is stripped and listed.")]
    stream: Annotated[Stream, doc("The stream to strip it from.")] = "stderr"


class Redaction(Keys, frozen=True):
    pattern: Annotated[str, doc("Regex for text that varies from run to run.")] = ""
    json_path: Annotated[str, doc("JSONPath to values that vary from run to run.")] = ""
    replacement: Annotated[str, doc("The literal text that stands in.")] = "<REDACTED>"
    stream: Annotated[Stream, doc("The stream it applies to.")] = "either"
    cases: Annotated[list[str], doc("Globs of the case ids it applies to; else all.")] = []


class Projection(Keys, frozen=True):
    keep: Annotated[list[str], doc("The keys to keep, of an object or each array item.")]
    nested: Annotated[dict[str, str], doc("The projection to apply under a kept key.")] = {}
    defaults: Annotated[dict[str, Any], doc("The value of a kept key that is absent.")] = {}


class Known(Keys, frozen=True, kw_only=True):
    cases: Annotated[list[str], doc("Globs of the case ids it applies to; else all.")] = []
    platform: Annotated[
        Literal["linux", "macos", "windows", "windows-wine"], doc("The one that differs.")
    ]
    text: Annotated[str, doc("What that platform prints or writes.")]
    instead_of: Annotated[str, doc("What the others have in its place.")]
    reason: Annotated[str, doc("Why that is acceptable.")]

    def covers(self, case_id: str) -> bool:
        return not self.cases or any(fnmatchcase(case_id, glob) for glob in self.cases)

    def fold(self, text: str) -> str:
        """With one spelling for both. Where one holds the other, that is the shorter."""
        if self.text in self.instead_of:
            return text.replace(self.instead_of, self.text)
        return text.replace(self.text, self.instead_of)

    def uses(self, text: str) -> int:
        """Higher on a side that has the difference than on one that has not."""
        if self.text in self.instead_of:
            return -text.count(self.instead_of)
        return text.count(self.text)


class Policy(Keys, frozen=True):
    errors: ErrorRule | None = None
    shape: ShapeRule = ShapeRule()
    noise: list[NoiseRule] = []
    redact: list[Redaction] = []
    projections: dict[str, Projection] = {}
    json_depth: int = 200
    strict: bool = False
    known: list[Known] = []
