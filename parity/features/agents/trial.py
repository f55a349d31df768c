"""One agent on one case, with its login lent and masked; and many such trials as pass rates."""

import contextlib
import os
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock
from typing import Any

from parity.base import jsontext
from parity.base.errors import ParityError
from parity.base.files import write_atomic
from parity.base.secrets import SECRETS
from parity.features.agents import environment
from parity.features.agents.adapter import Agent, Assignment, Endpoint, Streams
from parity.features.agents.cases import ServerStage, filled
from parity.features.agents.installed import Installed
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import Transcript, read_traffic
from parity.features.agents.verdict import Evidence, Verdict, judge
from parity.model.findings import Finding
from parity.process.leftovers import end_strays, private_folder
from parity.report.model import Report, Row, Status, Table
from parity.suite.model import AgentCase

# In JSON or in NAME=VALUE lines. Shorter values are words such as "oauth".
_TOKEN = re.compile(r""":\s*"([^"\s]{12,})"|^[\w ]+=["']?([^"'\s]{12,})""", re.MULTILINE)
_SHORTEST_KEY = 8


class Logins:
    """Held in memory between runs. The user's own files are only ever read."""

    def __init__(self, agent: Agent, keys: Mapping[str, str]) -> None:
        self.refreshed = False
        self._agent = agent
        self._files: dict[str, bytes] = {}
        SECRETS.learn(
            (n, v) for n, v in keys.items() if len(v) >= _SHORTEST_KEY and not n.endswith("_URL")
        )
        for name, source in agent.logins(Path.home(), os.environ).items():
            try:
                if source.is_file():
                    self._hold(name, agent.read_login(source))
            except OSError as error:
                reason = error.strerror or error
                raise ParityError(f"cannot read the login {source}: {reason}.") from None

    def lend(self, sandbox: AgentSandbox) -> None:
        variable, default = self._agent.own_folder
        sandbox.env[variable] = str(sandbox.home / default)
        for name, content in self._files.items():
            sandbox.write(name, content)

    def take_back(self, sandbox: AgentSandbox) -> None:
        """A refresh can void the old token, so the next run needs the new one."""
        for name, lent in list(self._files.items()):
            with contextlib.suppress(OSError):  # an agent that was ended may leave it damaged
                if content := self._agent.read_login(sandbox.home / name):
                    self.refreshed |= not _tokens(lent) <= _tokens(content)
                    self._hold(name, content)

    def _hold(self, name: str, content: bytes) -> None:
        self._files[name] = content
        tokens = enumerate(sorted(_tokens(content)), len(SECRETS) + 1)
        SECRETS.learn((f"LOGIN_{number}", token) for number, token in tokens)


def _tokens(content: bytes) -> set[str]:
    found = {a or b for a, b in _TOKEN.findall(content.decode(errors="replace"))}
    return {token for token in found if not token.startswith(("http://", "https://"))}


@dataclass(frozen=True)
class Trial:
    """With every secret masked."""

    agent: str
    case: str
    run: int
    verdict: Verdict
    seconds: float
    facts: dict[str, Any]
    streams: Streams


class AgentRunner:
    """Runs cases on one agent, one after another."""

    def __init__(self, installed: Installed, model: str | None, endpoint: Endpoint | None) -> None:
        self.agent, self.version = installed.agent, installed.version
        self.model, self._endpoint = model, endpoint
        # The user's own keys are for the agent's own API, never for another endpoint.
        passed = () if endpoint else self.agent.key_variables
        self._program = installed.program._replace(passed=passed)
        keys = (
            {"MODEL_KEY": endpoint.key}
            if endpoint
            else environment.passed_on(os.environ, passed, {})
        )
        self.logins = Logins(self.agent, keys)

    def run(self, stage: ServerStage, case: AgentCase, number: int, stop: Event) -> Trial:
        with stage.staged(case) as (launch, values), private_folder() as root:
            case = filled(case, values)
            started = time.monotonic()
            sandbox = AgentSandbox(root, self._program, launch.timeout, stop)
            assignment = Assignment(
                stage.entry(launch, root / "tap"), case.prompt, self.model, self._endpoint
            )
            self.logins.lend(sandbox)
            self.agent.run(assignment, sandbox)
            seconds = time.monotonic() - started
            end_strays(str(root))  # so that the logs are complete
            self.logins.take_back(sandbox)
            traffic = read_traffic(root / "tap")
        stderr = sandbox.streams.get("agent.stderr", "")
        transcript, unreadable = _read(self.agent, sandbox.streams, stage.name)
        evidence = Evidence(
            sandbox.ending, transcript, traffic, stderr, self.agent.waits_for_server
        )
        verdict = unreadable or judge(case, evidence)
        facts = {
            "calls": [
                {"tool": call.tool, "arguments": call.arguments, "error": call.error}
                for call in evidence.calls
            ],
            "answer": transcript.answer,
            "exit_code": sandbox.ending.exit_code,
        }
        streams = sandbox.streams | {"mcp-stderr": traffic.stderr}
        verdict = verdict._replace(detail=SECRETS.in_text(verdict.detail))
        facts, streams = SECRETS.in_json(facts), SECRETS.in_json(streams)
        return Trial(self.agent.name, case.id, number, verdict, seconds, facts, streams)


def _read(agent: Agent, streams: Streams, server: str) -> tuple[Transcript, Verdict | None]:
    try:
        return agent.read(streams, server), None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        detail = f"its output is not in the format that the adapter knows ({error!r})"
        return Transcript(), Verdict("agent error", detail)


class Results:
    """With a folder, each trial is written as it ends, so an interrupt keeps those before it."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._lock = folder, Lock()
        self._trials: list[Trial] = []
        self._lines: list[bytes] = []

    def add(self, trial: Trial, version: str, model: str | None) -> None:
        line = {
            "agent": trial.agent,
            "version": version,
            "model": model,
            "case": trial.case,
            "run": trial.run,
            "verdict": trial.verdict.kind,
            "detail": trial.verdict.detail,
            "seconds": round(trial.seconds, 1),
        }
        with self._lock:
            self._trials.append(trial)
            if self._folder:
                for name, text in trial.streams.items():
                    path = self._folder / trial.agent / f"{trial.case}.{trial.run}.{name}"
                    write_atomic(path, text.encode())
                self._lines.append(jsontext.dump(line | trial.facts) + b"\n")
                write_atomic(self._folder / "results.jsonl", b"".join(self._lines))

    def report(self, subject: str, agents: Sequence[str], cases: Sequence[str]) -> Report:
        """A case fails on an agent only if every run did. Fewer failures are a warning."""
        report, rates = Report("agents", subject, agents), []
        for case in cases:
            statuses: list[Status] = []
            cells = []
            for agent in agents:
                runs = [t for t in self._trials if (t.agent, t.case) == (agent, case)]
                failed = [trial.verdict for trial in runs if trial.verdict.kind != "pass"]
                kinds = Counter(verdict.kind for verdict in failed)
                cells.append(f"{len(runs) - len(failed)}/{len(runs)} {', '.join(kinds)}".strip())
                statuses.append("FAIL" if len(failed) == len(runs) else "pass")
                for kind, times in kinds.items():
                    detail = next(verdict.detail for verdict in failed if verdict.kind == kind)
                    text = f"{kind} in {times} of {len(runs)} runs" if len(runs) > 1 else kind
                    finding = Finding("agent", agent, case, "", f"{text}: {detail}", sides=(agent,))
                    if statuses[-1] == "FAIL":
                        report.findings.append(finding)
                    else:
                        report.warnings.append(finding.message)
            seconds = sum(trial.seconds for trial in self._trials if trial.case == case)
            report.rows.append(Row(case, statuses, seconds))
            rates.append([case, *cells])
        report.tables = [Table(["case", *agents], rates)]
        return report
