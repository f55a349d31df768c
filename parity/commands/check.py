"""Run the gate: every offline check, then one table."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated

from parity import commands
from parity.base.commandline import join
from parity.base.console import status
from parity.base.display import count
from parity.base.errors import ParityError
from parity.features.gate import pushed
from parity.features.gate.steps import (
    PARITY,
    Step,
    gate_environment,
    gate_steps,
    run_step,
    tracked_changes,
)
from parity.model.finding import Finding
from parity.report import rerun
from parity.report.model import Report, Row, Status, Table
from parity.suite.project import Project, find_project


def check(
    commit: Annotated[list[str], "Check this commit, in place of the working tree."],
    pre_push: Annotated[bool, "Check the commits that git names to a pre-push hook."],
) -> Report:
    if not (commit or pre_push):
        return _check_working_tree(find_project())
    repository = pushed.Repository.find()
    commits = [_commit(repository, ref) for ref in commit]
    warnings = []
    for tip in pushed.pushed_commits(repository) if pre_push else ():
        if pushed.ever_had_a_gate(repository, tip):
            commits.append(tip)
        else:
            warnings.append(f"{tip[:12]} is not checked: no suite was ever committed to it")
    report = _check_commits(repository, list(dict.fromkeys(commits)))
    report.warnings += warnings
    return report


def _check_working_tree(project: Project) -> Report:
    steps = gate_steps(project, commands.NAMES)
    report = Report("check", project.root.name, ["result"], unit="step")
    for number, step in enumerate(steps, 1):
        status(f"\n== {number}/{len(steps)}: {step.name}")
        started = time.monotonic()
        problems = _problems(project, step)
        result: Status = "FAIL" if problems else "pass"
        report.rows.append(Row(step.name, [result], time.monotonic() - started))
        report.findings += [Finding("check", step.name, "", problem) for problem in problems]
        if problems and not report.rerun:
            task, *args = step.task_words or [""]
            report.rerun = rerun.command(task, args) if task else join(step.argv)
    status("")
    report.rerun_label = "Rerun the first of them"
    rows = [[row.case, *row.statuses, f"{row.seconds:.1f}"] for row in report.rows]
    report.tables = [Table(["step", "result", "seconds"], rows)]
    return report


def _problems(project: Project, step: Step) -> list[str]:
    env = gate_environment()
    if step.task_words:
        env["PARITY_PROJECT"] = str(project.root)
    else:
        env.pop(rerun.SESSION_VARIABLE, None)
    before = tracked_changes(project.root)
    problems = list(filter(None, [run_step(step.argv, project.root, env)]))
    # A step that mends a file would pass a commit that still has the fault.
    if changed := sorted(dict(before.items() ^ tracked_changes(project.root).items())):
        problems.append(
            f"ran while {count(len(changed), 'tracked file')} changed: {', '.join(changed[:5])}"
        )
    return problems


def _commit(repository: pushed.Repository, ref: str) -> str:
    if (commit := repository.commit(ref)) is None:
        raise ParityError(f"--commit {ref!r} is not a commit of {repository.top}.")
    return commit


def _check_commits(repository: pushed.Repository, commits: list[str]) -> Report:
    names = [commit[:12] for commit in commits]
    subject = f"commit {', '.join(names)}" if names else "no commit to check"
    report = Report(
        "check", subject, unit="commit", checked=bool(commits), unchecked_word="SKIPPED"
    )
    for commit, name in zip(commits, names, strict=True):
        with pushed.checked_out(repository, commit) as clone:
            status(f"Checking commit {name} in {clone}")
            folder = clone / repository.prefix
            env = pushed.redirected(gate_environment(), repository, clone)
            if problem := run_step(_gate_command(folder), folder, env):
                report.findings.append(
                    Finding("check", name, "", f"fails its gate, which {problem}")
                )
                report.rerun = report.rerun or rerun.command("check", ["--commit", name])
    return report


def _gate_command(folder: Path) -> list[str]:
    """Through Nox if the user came that way, so that the commit's own pinned tools are used."""
    session = os.environ.get(rerun.SESSION_VARIABLE)
    if session and (folder / "noxfile.py").is_file():
        return [sys.executable, "-P", "-m", "nox", "-s", session.replace("TASK", "check")]
    return [*PARITY, "check"]
