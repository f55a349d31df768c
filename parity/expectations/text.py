"""Expectations on a stream's normalized text, and on the failure code in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from parity.base.display import code_span, code_spans, quote
from parity.base.tomlkeys import doc
from parity.expectations.expectation import Expectation, unequal, unmet
from parity.model.findings import MISSING, Finding
from parity.model.policy import Policy
from parity.observe.observation import Observation
from parity.observe.output import fold, trim_lines


class Exact(Expectation[str]):
    def __init__(self, stream: str) -> None:
        self.key, self.pins = f"{stream}_exact", stream
        self.declared = Annotated[str, doc(f"The whole normalized {stream}.")]
        self._stream = stream

    def check(self, wanted: str, seen: Observation) -> list[Finding]:
        whole = trim_lines(fold(wanted)).strip(" \t\n")
        return unequal(seen, self._stream, whole, seen.record.normalized(self._stream))

    def describe(self, wanted: str) -> str:
        return f"{self._stream} is {code_span(wanted)}"


class Includes(Expectation[list[str]]):
    def __init__(self, stream: str) -> None:
        self.key, self._stream = f"{stream}_includes", stream
        self.declared = Annotated[list[str], doc(f"Texts that normalized {stream} holds.")]

    def problems(self, wanted: list[str], policy: Policy) -> Iterator[str]:
        if "" in wanted:
            yield "an empty text is in every output. Remove it from the expected includes."

    def settle(self, wanted: list[str], folder: Path) -> dict[str, Any]:
        return {self.key: wanted} if wanted else {}

    def check(self, wanted: list[str], seen: Observation) -> Iterator[Finding]:
        # Untrimmed too, so that a text may start or end in the blank space that was printed.
        printed, text = seen.output(self._stream).folded, seen.record.normalized(self._stream)
        for part in wanted:
            if fold(part) not in printed and trim_lines(fold(part)) not in trim_lines(printed):
                problem = f"does not include {quote(part)} (actual={quote(text)})"
                yield unmet(seen, self._stream, problem)

    def describe(self, wanted: list[str]) -> str:
        return f"{self._stream} has {code_spans(wanted, None)}"


class FailureCode(Expectation[str]):
    key = "stderr_code"
    declared = Annotated[str, doc("The failure's code, found by `[errors]`.")]

    def problems(self, wanted: str, policy: Policy) -> Iterator[str]:
        if not policy.errors:
            yield "a failure code needs an [errors] table with a pattern or a json_path."

    def check(self, wanted: str, seen: Observation) -> list[Finding]:
        return unequal(seen, "failure.code", wanted, seen.failure.code if seen.failure else MISSING)

    def describe(self, wanted: str) -> str:
        return f"code {code_span(wanted)}"
