"""Run the gate: every offline check, with a line for each."""

import os
import sys
from pathlib import Path
from typing import Annotated

from parity import commands
from parity.base.commandline import join
from parity.base.console import say, status
from parity.base.errors import ParityError
from parity.features.gate import pushed
from parity.features.gate.hook import read_hook_input, upload_large_files
from parity.features.gate.sequence import results, verdict_in
from parity.features.gate.steps import (
    PARITY,
    Step,
    gate_environment,
    gate_steps,
    run_step,
)
from parity.features.reference.page import marked_pages
from parity.model.findings import Finding
from parity.report.model import SESSION_VARIABLE, Report, Row, Status, Table, task_line
from parity.suite.project import Project, find_project


def check(
    commit: Annotated[list[str], "Check this commit, in place of the working tree."],
    pre_push: Annotated[bool, "Check the commits that git names to a pre-push hook."],
) -> Report:
    if not (commit or pre_push):
        return _check_working_tree(find_project())
    repository = pushed.Repository.find()
    commits = [_commit(repository, ref) for ref in commit]
    warnings: list[str] = []
    given = read_hook_input(repository) if pre_push else b""
    for tip in pushed.pushed_commits(repository, given, warnings) if pre_push else ():
        if pushed.ever_had_a_gate(repository, tip):
            commits.append(tip)
        else:
            warnings.append(f"{tip[:12]} is not checked: no suite was ever committed to it")
    report = _check_commits(repository, list(dict.fromkeys(commits)))
    report.warnings += [
        *warnings,
        *(upload_large_files(repository, given) if report.passed else ()),
    ]
    return report


def steps_of(project: Project) -> list[Step]:
    return gate_steps(project, commands.NAMES, has_tables=lambda: any(marked_pages(project)))


def _check_working_tree(project: Project) -> Report:
    """A line for each step as it ends, and last the output of those that failed."""
    report = Report("check", project.root.name, ["result"], unit="step", has_told_its_rows=True)
    failures = b""
    for step, (problems, said, seconds) in results(project, steps_of(project)):
        task, *args = step.task_words or [""]
        verdict = verdict_in(said) if task else None
        result: Status = "FAIL" if problems else "pass"
        own = f"{'FAILED' if problems else 'PASSED'} {step.name}"
        say(verdict if verdict and not problems else own)
        failures += f"\n== {step.name}\n".encode() + said if problems else b""
        report.rows.append(Row(step.name, [result], seconds))
        report.findings += [Finding("step", "check", step.name, "", text) for text in problems]
        if problems and not report.rerun:
            report.rerun = task_line(task, args) if task else join(step.argv)
    sys.stdout.buffer.write(failures + b"\n" * bool(failures))
    sys.stdout.buffer.flush()
    report.rerun_label = "Rerun the first of them"
    rows = [[row.case, *row.statuses, f"{row.seconds:.1f}"] for row in report.rows]
    report.tables = [Table(["step", "result", "seconds"], rows)]
    return report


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
                    Finding("step", "check", name, "", f"fails its gate, which {problem}")
                )
                report.rerun = report.rerun or task_line("check", ["--commit", name])
    return report


def _gate_command(folder: Path) -> list[str]:
    """Through Nox if the user came that way, so that the commit's own pinned tools are used."""
    session = os.environ.get(SESSION_VARIABLE)
    if session and (folder / "noxfile.py").is_file():
        return [sys.executable, "-P", "-m", "nox", "-s", session.replace("TASK", "check")]
    return [*PARITY, "check"]
