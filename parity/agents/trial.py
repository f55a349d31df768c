"""One agent, one case, once."""

import os
import time
from dataclasses import dataclass
from threading import Event
from typing import Any

from parity.agents import enter
from parity.agents.adapter import Agent, Endpoint, Job, Streams
from parity.agents.installed import Installed
from parity.agents.logins import Logins
from parity.agents.room import Room, private_folder
from parity.agents.server import ServerStage
from parity.agents.traffic import read_traffic
from parity.agents.transcript import Transcript
from parity.agents.verdict import Evidence, Verdict, judge
from parity.run.strays import end_strays
from parity.suite.agent_cases import AgentCase
from parity.suite.agent_rules import filled
from parity.visible import quote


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


class Driver:
    """Runs cases on one agent, one after another."""

    def __init__(self, installed: Installed, model: str | None, endpoint: Endpoint | None) -> None:
        self.agent, self.version = installed.agent, installed.version
        self.model, self._endpoint = model, endpoint
        # The user's own keys are for the agent's own API, never for another endpoint.
        passed = () if endpoint else self.agent.key_variables
        self._program = installed.program._replace(passed=passed)
        keys = (
            {"MODEL_KEY": endpoint.key} if endpoint else enter.environment(os.environ, passed, {})
        )
        self.logins = Logins(self.agent, keys)

    def run(self, stage: ServerStage, case: AgentCase, number: int, stop: Event) -> Trial:
        with stage.staged(case) as (launch, values), private_folder() as root:
            case = filled(case, values)
            started = time.monotonic()
            room = Room(root, self._program, launch.timeout, stop)
            job = Job(stage.entry(launch, root / "relay"), case.prompt, self.model, self._endpoint)
            self.logins.lend(room)
            self.agent.run(job, room)
            seconds = time.monotonic() - started
            end_strays(str(root))  # so that the logs are complete
            self.logins.take_back(room)
            traffic = read_traffic(root / "relay")
        masks = self.logins.masks([stage.case])
        stderr = room.streams.get("agent.stderr", "")
        transcript, unreadable = _read(self.agent, room.streams, stage.name)
        evidence = Evidence(room.ending, transcript, traffic, stderr, self.agent.waits_for_server)
        verdict = unreadable or judge(case, evidence, lambda value: quote(masks.in_json(value)))
        facts = {
            "calls": [
                {"tool": call.tool, "arguments": call.arguments, "error": call.error}
                for call in evidence.calls
            ],
            "answer": transcript.answer,
            "exit_code": room.ending.exit_code,
        }
        streams = room.streams | {"mcp-stderr": traffic.stderr}
        verdict = verdict._replace(detail=masks.in_text(verdict.detail))
        facts, streams = masks.in_json(facts), masks.in_json(streams)
        return Trial(self.agent.name, case.id, number, verdict, seconds, facts, streams)


def _read(agent: Agent, streams: Streams, server: str) -> tuple[Transcript, Verdict | None]:
    try:
        return agent.read(streams, server), None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        detail = f"its output is not in the format that the adapter knows ({error!r})"
        return Transcript(), Verdict("agent error", detail)
