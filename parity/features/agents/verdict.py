"""Judging one run: whether it passed, and if not, whose fault it was."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from parity.base.display import quote
from parity.base.jsontext import type_name
from parity.base.regexes import Regex
from parity.features.agents.transcript import Call, Traffic, Transcript
from parity.process.launch import Finished, exit_or_outcome
from parity.suite.model import AgentCase, ToolCall

Kind = Literal[
    "pass", "wrong tool", "wrong arguments", "failed call", "wrong answer", "server did not start",
    "model error", "agent error", "timeout",
]  # fmt: skip


class Verdict(NamedTuple):
    kind: Kind
    detail: str = ""


class Evidence(NamedTuple):
    ending: Finished
    transcript: Transcript
    traffic: Traffic
    agent_stderr: str = ""
    waits_for_server: float | None = None

    @property
    def calls(self) -> list[Call]:
        """The server's account, with the failures and the own tools that only the agent saw."""
        if not self.traffic.started:  # the agent found an npx other than the tap
            return self.transcript.calls
        served = [replace(call) for call in self.traffic.calls]
        unpaired, others = list(served), []
        # Successes first, so that a denied attempt does not taint the retry that was served.
        for told in sorted(self.transcript.calls, key=lambda call: call.error is not None):
            named = [call for call in unpaired if told.is_of(call.tool)]
            twins = [call for call in named if call.arguments == told.arguments] or named
            if twins:
                twin = min(twins, key=lambda call: (call.error is None) != (told.error is None))
                unpaired = [call for call in unpaired if call is not twin]
                twin.error = twin.error or told.error
            elif told.error is not None or not told.ours:
                others.append(told)
        return served + others


def judge(case: AgentCase, evidence: Evidence) -> Verdict:
    """What kept the agent from choosing comes before what it chose."""
    return (
        _obstacle(evidence)
        or _choice(case, evidence.calls)
        or _answer(case, evidence.transcript.answer)
        or Verdict("pass")
    )


def _obstacle(evidence: Evidence) -> Verdict | None:
    ending, transcript, traffic = evidence.ending, evidence.transcript, evidence.traffic
    said = ending_of(traffic.stderr, "the server's stderr")
    unlisted = traffic.listed_after is None and not any(
        call.ours and call.error is None for call in evidence.calls
    )
    if transcript.server_error:
        return Verdict("server did not start", quote(transcript.server_error) + said)
    if transcript.model_error:
        return Verdict("model error", quote(transcript.model_error))
    if ending.outcome == "timed_out":
        unready = "; the server had not listed its tools" + said if unlisted else ""
        return Verdict("timeout", f"the agent was ended at the time limit{unready}")
    if ending.exit_code != 0:
        how = exit_or_outcome(ending.outcome, ending.exit_code)
        reason = "; ".join([ending.signal or how.replace("_", " "), *ending.reasons])
        return Verdict("agent error", reason + ending_of(evidence.agent_stderr, "stderr"))
    if unlisted:
        what = "it never listed its tools" if traffic.started else "the agent never started it"
        return Verdict("server did not start", what + said)
    took, waits = traffic.listed_after, evidence.waits_for_server
    if took and waits and took > waits and not traffic.calls:
        late = f"it listed its tools after {took:.0f} s, and this agent waits {waits:g} s"
        return Verdict("server did not start", late)
    if not transcript.answer.strip():
        return Verdict("agent error", "its output holds no final answer")
    return None


def ending_of(stream: str, name: str) -> str:
    lines = [line.strip() for line in stream.split("\n") if line.strip()]
    return f"; {name} ends {' '.join(map(quote, lines[-3:]))}" if lines else ""


def _choice(case: AgentCase, calls: Sequence[Call]) -> Verdict | None:
    def shown(call: Call | ToolCall) -> str:
        return f"{call.tool}({quote(call.arguments) if call.arguments else ''})"

    for call in calls:
        if any(map(call.is_of, case.never)):
            return Verdict("wrong tool", f"it tried {shown(call)}, which is in `never`")
    for expected in case.calls:
        named = [(w, c) for w in expected.choices for c in calls if c.is_of(w.tool)]
        fitting = [call for wanted, call in named if _includes(call.arguments, wanted.arguments)]
        if any(call.error is None for call in fitting):
            continue
        if fitting:
            return Verdict("failed call", f"{shown(fitting[-1])}: {quote(fitting[-1].error)}")
        wanted = " or ".join(map(shown, expected.choices))
        made = ", ".join(map(shown, calls[:10])) or "nothing"
        kind: Kind = "wrong arguments" if named else "wrong tool"
        return Verdict(kind, f"expected {wanted}; it called {made}")
    return None


def _answer(case: AgentCase, answer: str) -> Verdict | None:
    for pattern in case.answer:
        if not Regex("answer", pattern, len(answer), re.MULTILINE).search(answer):
            return Verdict("wrong answer", f"{quote(answer)} does not match {quote(pattern)}")
    return None


def _includes(actual: Any, wanted: Any) -> bool:
    """Objects may have more keys, at any depth. Everything else is equal, type included."""
    if type_name(actual) != type_name(wanted):
        return False
    if isinstance(wanted, dict):
        return all(key in actual and _includes(actual[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return len(actual) == len(wanted) and all(map(_includes, actual, wanted))
    return bool(actual == wanted)
