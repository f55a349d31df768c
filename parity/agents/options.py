"""The flags of `agents`. Each field's annotation is its help text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from parity.options import RunOptions, SuiteName


@dataclass(frozen=True)
class AgentOptions:
    suite: SuiteName = None
    cli_command: Annotated[str | None, "The server to run: a path, or a command line."] = None
    checkout: Annotated[Path | None, "A source checkout to run."] = None
    package: Annotated[str | None, "An npm package to install privately and run."] = None
    npx: Annotated[str | None, "Register `npx -y SPEC`, with a cold cache. Implies --live."] = None
    agents: Annotated[str | None, "Such as claude,codex; every one found by default."] = None
    case: Annotated[list[str], "Run this agent case."] = field(default_factory=list)
    var: Annotated[list[str], "KEY=VALUE, for <var:KEY>."] = field(default_factory=list)
    runs: Annotated[int | None, "Runs of each case on each agent; 1 by default."] = None
    live: Annotated[bool, "Swap in the suite's live keys."] = False
    model: Annotated[list[str], "AGENT=MODEL, or MODEL for all."] = field(default_factory=list)
    base_url: Annotated[str | None, "A model API to use in place of each agent's own."] = None
    exec_prefix: Annotated[str | None, "A command line to put before each agent's."] = None
    jobs: Annotated[int | None, "Agents at once; 1 by default."] = None
    timeout: Annotated[float | None, "Seconds for each run, in place of the suite's."] = None
    dry_run: Annotated[bool, "List the cases, and start no agent."] = False
    keep: Annotated[bool, "Keep raw output and results.jsonl, under .parity/agents/."] = False

    @property
    def target(self) -> RunOptions:
        return RunOptions(self.suite, self.cli_command, self.checkout, self.package, var=self.var)
