"""Run agent cases through real coding agents. It spends their model credits."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from pathlib import Path
from threading import Event
from typing import Annotated

from msgspec.structs import replace

from parity.base import commandline
from parity.base.console import progress
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.base.flags import as_words
from parity.features.agents.adapters import known_agents
from parity.features.agents.installed import chosen_models, endpoint_at, find_agents
from parity.features.agents.server import ServerStage, npx_spec
from parity.features.agents.trial import AgentRunner, Results
from parity.hosts import open_host
from parity.pipeline.plan import variables_of
from parity.process.launch import POLL_SECONDS
from parity.report import rerun
from parity.report.model import Report, Table
from parity.run.runner import open_runner
from parity.suite.agent_rules import choose_agent_cases
from parity.suite.load import load_suite
from parity.suite.model import Suite
from parity.suite.project import Project, SuiteName, find_project, locate_suite
from parity.targets.command import command_target
from parity.targets.model import Target
from parity.targets.resolve import NamedTarget, resolve_target
from parity.targets.tools import find_executable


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


def agents(options: AgentOptions) -> Report:
    named = NamedTarget(options.cli_command, options.checkout, options.package)
    project = find_project()
    suite = load_suite(locate_suite(project, options.suite), variables_of(options.var))
    npx = npx_spec(options.npx) if options.npx else None
    live = options.live or npx is not None
    settings, cases = choose_agent_cases(suite, options.case, live=live)
    settings = replace(settings, timeout=options.timeout or settings.timeout)
    if options.dry_run:
        table = Table(["case", "prompt"], [[case.id, case.prompt] for case in cases])
        return Report.of_dry_run("agents", suite.name, table)
    agent_runners, warnings = _agent_runners(options)
    target, runs = _target(project, suite, named, npx), options.runs or 1
    with (
        open_host(None, suite, target) as (host, hosted),
        open_runner(suite, host, hosted) as runner,
        progress(f"agents {suite.name}", len(agent_runners) * len(cases) * runs) as advance,
    ):
        stage = ServerStage(runner, settings, npx)
        stage.check(cases)
        kept = project.new_folder("agents") if options.keep else None
        results = Results(kept)

        def drive(each: AgentRunner) -> None:
            for case in cases:
                for number in range(1, runs + 1):
                    trial = each.run(stage, case, number, runner.stop)
                    results.add(trial, each.version, each.model)
                    advance()

        _for_each(agent_runners, drive, options.jobs or 1, runner.stop)
    remarks = ["live"] * live + [f"model API at {options.base_url}"] * bool(options.base_url)
    subject = f"{suite.name} ({'; '.join(remarks)})" if remarks else suite.name
    report = results.report(
        subject, [d.agent.name for d in agent_runners], [case.id for case in cases]
    )
    report.source = suite.path
    report.warnings += warnings
    _describe(report, options, agent_runners, kept)
    return report


def _agent_runners(options: AgentOptions) -> tuple[list[AgentRunner], list[str]]:
    models, endpoint = chosen_models(options.model), endpoint_at(options.base_url)
    names = [name.strip() for name in options.agents.split(",")] if options.agents else []
    prefix = commandline.split(options.exec_prefix or "")
    if prefix:
        if (program := find_executable(prefix[0])) is None:
            raise ParityError(f"--exec-prefix: cannot find the program {prefix[0]!r}.")
        prefix[0] = os.path.abspath(program)
    found, warnings = find_agents(names, prefix)
    for name in (each.agent.name for each in found):
        if endpoint and name not in models:
            raise ParityError(f"--base-url needs a model for {name}. Pass --model MODEL.")
    return [AgentRunner(each, models.get(each.agent.name), endpoint) for each in found], warnings


def _target(project: Project, suite: Suite, named: NamedTarget, npx: str | None) -> Target:
    if npx is None:
        return resolve_target(project, suite, named)
    if named != NamedTarget():
        raise ParityError("--npx and another flag each name a target. Pass one of them.")
    target = command_target(["npx"], Path.cwd(), project.root, [suite.file.target.node])
    return with_fields(target, argv=(*target.argv, "-y", npx))


def _for_each(
    agent_runners: Sequence[AgentRunner],
    drive: Callable[[AgentRunner], None],
    jobs: int,
    stop: Event,
) -> None:
    """In other threads, so that an interrupt never lands in the middle of a clean-up."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            pending = {pool.submit(drive, each) for each in agent_runners}
            while pending:  # Windows cannot interrupt an endless wait
                done, pending = wait(pending, POLL_SECONDS * 4, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            stop.set()
            pool.shutdown(cancel_futures=True)
            raise


def _describe(
    report: Report, options: AgentOptions, agent_runners: Sequence[AgentRunner], kept: Path | None
) -> None:
    for each in agent_runners:
        name = each.agent.name
        report.notes.append(f"{name} {each.version}, model: {each.model or 'its default'}")
        if each.logins.refreshed:
            report.warnings.append(
                f"{name} refreshed its copy of your login. If the original no longer works, log "
                "in again"
            )
    if not options.agents and (absent := sorted(known_agents().keys() - set(report.columns))):
        report.notes.append(f"Not found on PATH: {', '.join(absent)}")
    if kept:
        report.notes.append(f"Kept: {shown(kept)}")
    failing = ",".join(dict.fromkeys(finding.scope for finding in report.findings))
    again = with_fields(options, agents=failing or None, case=report.failed_cases, keep=True)
    report.rerun = rerun.command("agents", as_words(again))
