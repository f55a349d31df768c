"""Expectations on a stream's normalized text, and on the failure code in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace

from parity.base.display import code_span, code_spans, quote
from parity.base.tomlkeys import doc
from parity.expectations.expectation import Expectation, unequal, unmet
from parity.model.causes import causes_of
from parity.model.findings import MISSING, Finding
from parity.model.policy import Policy
from parity.observe.observation import Observation
from parity.observe.output import fold, trim_lines


class Exact(Expectation[str]):
    is_whole = True

    def __init__(self, stream: str) -> None:
        self.key, self.subject = f"{stream}_exact", stream
        self.declared = Annotated[str, doc(f"The whole normalized {stream}.")]

    def check(self, wanted: str, seen: Observation) -> list[Finding]:
        output = seen.output(self.subject)
        whole = trim_lines(output.spelled(wanted)).strip(" \t\n")
        actual = output.tolerance.toward(whole, seen.record.normalized(self.subject))
        return unequal(seen, self.subject, whole, actual)

    def describe(self, wanted: str) -> str:
        return f"{self.subject} is {code_span(wanted)}"


class Includes(Expectation[list[str]]):
    def __init__(self, stream: str) -> None:
        self.key, self.subject = f"{stream}_includes", stream
        self.declared = Annotated[list[str], doc(f"Texts that normalized {stream} holds.")]

    def problems(self, wanted: list[str], policy: Policy) -> Iterator[str]:
        if "" in wanted:
            yield "an empty text is in every output. Remove it from the expected includes."

    def settle(self, wanted: list[str], folder: Path) -> dict[str, Any]:
        return {self.key: wanted} if wanted else {}

    def check(self, wanted: list[str], seen: Observation) -> Iterator[Finding]:
        output, text = seen.output(self.subject), seen.record.normalized(self.subject)
        for part in wanted:
            if not output.includes(part):
                problem = f"does not include {quote(part)} (actual={quote(text)})"
                causes = causes_of(part, output.folded) if fold(part) in fold(output.folded) else ()
                yield replace(unmet(seen, self.subject, problem), causes=causes)

    def describe(self, wanted: list[str]) -> str:
        return f"{self.subject} has {code_spans(wanted, None)}"


class FailureCode(Expectation[str]):
    key, subject = "stderr_code", "failure"
    declared = Annotated[str, doc("The failure's code, found by `[errors]`.")]

    def problems(self, wanted: str, policy: Policy) -> Iterator[str]:
        if not policy.errors:
            yield "a failure code needs an [errors] table with a pattern or a json_path."

    def check(self, wanted: str, seen: Observation) -> list[Finding]:
        return unequal(seen, "failure.code", wanted, seen.failure.code if seen.failure else MISSING)

    def describe(self, wanted: str) -> str:
        return f"code {code_span(wanted)}"
