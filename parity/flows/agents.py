"""agents: put each agent case to each agent, and report the pass rates."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace as with_fields
from pathlib import Path
from threading import Event

from msgspec.structs import replace

from parity import words
from parity.agents.adapters import known_agents
from parity.agents.installed import find_agents
from parity.agents.models import chosen_models, endpoint_at
from parity.agents.options import AgentOptions
from parity.agents.results import Results
from parity.agents.server import ServerStage, npx_spec
from parity.agents.trial import Driver
from parity.errors import ParityError
from parity.files import shown
from parity.options import as_words
from parity.project import Project, find_project
from parity.report import rerun
from parity.report.model import Report, Table
from parity.report.progress import progress
from parity.run.host import open_host
from parity.run.launch import POLL_SECONDS
from parity.run.runner import open_runner
from parity.suite.agent_rules import choose_agent_cases
from parity.suite.load import load_suite
from parity.suite.locate import locate_suite
from parity.suite.model import Suite
from parity.target.command import command_target
from parity.target.model import Target
from parity.target.resolve import check_one_target, resolve_target
from parity.target.tools import find_executable


def agents(options: AgentOptions) -> Report:
    check_one_target(options.target)
    project = find_project()
    suite = load_suite(locate_suite(project, options.suite), options.target.variables)
    npx = npx_spec(options.npx) if options.npx else None
    live = options.live or npx is not None
    settings, cases = choose_agent_cases(suite, options.case, live=live)
    settings = replace(settings, timeout=options.timeout or settings.timeout)
    if options.dry_run:
        table = Table(["case", "prompt"], [[case.id, case.prompt] for case in cases])
        return Report.of_dry_run("agents", suite.name, table)
    drivers, warnings = _drivers(options)
    target, runs = _target(project, suite, options, npx), options.runs or 1
    with (
        open_host(None, suite, target) as (host, hosted),
        open_runner(suite, host, hosted) as runner,
        progress(f"agents {suite.name}", len(drivers) * len(cases) * runs) as advance,
    ):
        stage = ServerStage(runner, settings, npx)
        stage.check(cases)
        kept = project.new_folder("agents") if options.keep else None
        results = Results(kept)

        def drive(driver: Driver) -> None:
            for case in cases:
                for number in range(1, runs + 1):
                    trial = driver.run(stage, case, number, runner.stop)
                    results.add(trial, driver.version, driver.model)
                    advance()

        _for_each(drivers, drive, options.jobs or 1, runner.stop)
    remarks = ["live"] * live + [f"model API at {options.base_url}"] * bool(options.base_url)
    subject = f"{suite.name} ({'; '.join(remarks)})" if remarks else suite.name
    report = results.report(subject, [d.agent.name for d in drivers], [case.id for case in cases])
    report.source = suite.path
    report.warnings += warnings
    _describe(report, options, drivers, kept)
    return report


def _drivers(options: AgentOptions) -> tuple[list[Driver], list[str]]:
    models, endpoint = chosen_models(options.model), endpoint_at(options.base_url)
    names = [name.strip() for name in options.agents.split(",")] if options.agents else []
    prefix = words.split(options.exec_prefix or "")
    if prefix:
        if (program := find_executable(prefix[0])) is None:
            raise ParityError(f"--exec-prefix: cannot find the program {prefix[0]!r}.")
        prefix[0] = os.path.abspath(program)
    found, warnings = find_agents(names, prefix)
    for name in (each.agent.name for each in found):
        if endpoint and name not in models:
            raise ParityError(f"--base-url needs a model for {name}. Pass --model MODEL.")
    return [Driver(each, models.get(each.agent.name), endpoint) for each in found], warnings


def _target(project: Project, suite: Suite, options: AgentOptions, npx: str | None) -> Target:
    if npx is None:
        return resolve_target(project, suite, options.target)
    if options.cli_command or options.checkout or options.package:
        raise ParityError("--npx and another flag each name a target. Pass one of them.")
    target = command_target(["npx"], Path.cwd(), project.root, [suite.file.target.node])
    return with_fields(target, argv=(*target.argv, "-y", npx))


def _for_each(
    drivers: Sequence[Driver], drive: Callable[[Driver], None], jobs: int, stop: Event
) -> None:
    """In other threads, so that an interrupt never lands in the middle of a clean-up."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            pending = {pool.submit(drive, driver) for driver in drivers}
            while pending:  # Windows cannot interrupt an endless wait
                done, pending = wait(pending, POLL_SECONDS * 4, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            stop.set()
            pool.shutdown(cancel_futures=True)
            raise


def _describe(
    report: Report, options: AgentOptions, drivers: Sequence[Driver], kept: Path | None
) -> None:
    for driver in drivers:
        name = driver.agent.name
        report.notes.append(f"{name} {driver.version}, model: {driver.model or 'its default'}")
        if driver.logins.refreshed:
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
