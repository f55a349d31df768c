"""The expectation on how a case's stubs were called."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from parity.base.commandline import join
from parity.base.display import code_span, code_spans
from parity.base.tomlkeys import doc
from parity.expectations.expectation import Expectation, unequal
from parity.model.findings import MISSING, Finding, child_path
from parity.model.wildcards import IN_SUITES
from parity.observe.observation import Observation

Wanted = dict[str, list[list[str]]]


class Calls(Expectation[Wanted]):
    key, subject = "calls", ""
    declared = Annotated[
        Wanted, doc("By stub: the arguments of each call, in order. `[..]` is any text.")
    ]

    def settle(self, wanted: Wanted, folder: Path) -> dict[str, Any]:
        return {self.key: wanted} if wanted else {}

    def check(self, wanted: Wanted, seen: Observation) -> Iterator[Finding]:
        for name, calls in wanted.items():
            actual: Any = MISSING
            if name in seen.raw.calls:
                actual = [
                    [_quiet(seen, word, calls, n, m) for m, word in enumerate(call)]
                    for n, call in enumerate(seen.raw.calls[name])
                ]
            yield from unequal(seen, child_path("calls", name), calls, actual)

    def describe(self, wanted: Wanted) -> str:
        return "; ".join(
            f"{code_span(name)} gets {code_spans(map(join, calls), None) or 'no call'}"
            for name, calls in wanted.items()
        )


def _quiet(seen: Observation, word: str, calls: list[list[str]], call: int, position: int) -> str:
    """The argument, spelled as the expected one if it matches that."""
    output = seen.read(word.encode(errors="surrogateescape"), "file")
    if call >= len(calls) or position >= len(calls[call]):
        return output.folded
    wanted, marks = calls[call][position], IN_SUITES._replace(lines="\0")
    shown = output.quiet(marks, pattern := output.spelled(wanted), output.folded)
    return wanted if "\n".join(line for line, _ in shown) == pattern else output.folded
