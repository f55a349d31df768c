"""From a plan and a target to an artifact. Every task that runs cases comes through here."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from parity.base import platforms
from parity.base.commandline import join
from parity.base.console import progress
from parity.base.display import quote
from parity.base.errors import ParityError
from parity.checks.baseline import check_baseline
from parity.hosts import open_host
from parity.model.artifact import FORMAT_VERSION, SCHEMA_VERSION, Artifact, Record, Step, TargetInfo
from parity.model.case import Case
from parity.model.placeholders import VERSION, fill_all
from parity.observe.observation import Observer
from parity.pipeline.plan import Plan
from parity.run.runner import Runner, open_runner
from parity.run.schedule import default_jobs, run_cases
from parity.suite.contract import steps_of, view_of
from parity.targets.model import Target
from parity.targets.resolve import resolve_target
from parity.targets.runtimes.node.manifest import read_manifest

_LOOKS_LIKE_A_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+(?:[-+]?[0-9A-Za-z]+(?:\.\w+)*)*")


class Build:
    """One target, ready to run a plan's cases."""

    def __init__(self, plan: Plan, runner: Runner, label: str | None, version: str | None) -> None:
        self.plan, self.runner = plan, runner
        host, target = runner.host, runner.target
        self.label = label or platforms.name(host.platform, host.emulator)
        self.cases = plan.cases
        self.info = TargetInfo(
            target.kind,
            runner.secrets.in_json(list(target.argv)),
            list(target.names),
            commit=target.commit,
            dirty=target.dirty,
        )
        family = platforms.family(host.platform)
        steps = steps_of(plan.suite, plan.cases, family)
        manifest = read_manifest(target.package) if target.package else None
        uses_version = VERSION in repr(steps) or any(VERSION in repr(c.files) for c in plan.cases)
        if version:
            self.info.version, self.info.version_source = version, "flag"
        elif manifest and manifest.text("version"):
            self.info.version, self.info.version_source = manifest.text("version"), "package.json"
        elif uses_version:
            self.info.version, self.info.version_source = self._ask_version(), "self-reported"
        runner.version = self.info.version or ""
        if uses_version:
            steps = fill_all(steps, {VERSION: runner.version})
        self._steps: dict[str, Step] = {s["id"]: runner.secrets.in_json(s) for s in steps}

    def _ask_version(self) -> str:
        suite = self.plan.suite
        question = replace(suite.bare_case, args=list(suite.file.target.version_args))
        (answer,) = self.runner.run_group([question])
        assert answer.raw is not None
        said = (answer.raw.stdout.to_bytes() or answer.raw.stderr.to_bytes()).decode(
            errors="replace"
        )
        if answer.exit_code == 0 and (found := _LOOKS_LIKE_A_VERSION.search(said)):
            return found.group()
        got = (
            "; ".join(answer.raw.problems)
            or f"{quote(said)} ({answer.outcome}, {answer.exit_code})"
        )
        raise ParityError(
            f"{suite.path} uses <VERSION>, but `{join([*self.info.command, *question.args])}` did "
            f"not report one: {got}. Pass --cli-version, or set target.version_args."
        )

    def artifact(self, records: dict[str, Record]) -> Artifact:
        suite, host, node = self.plan.suite, self.runner.host, self.runner.target.node
        observer = Observer(suite.policy, self.info.names)
        sequence = [self._steps[case.id] for case in self.cases]
        seen = []
        for case, step in zip(self.cases, sequence, strict=True):
            records[case.id].view = view_of(suite, case, step)
            seen.append(observer.observe(step, records[case.id]))
        self._require_a_run(seen)
        artifact = Artifact(
            schema_version=SCHEMA_VERSION,
            format_version=FORMAT_VERSION,
            platform=host.platform,
            emulator=host.emulator,
            node_version=node.version if node else None,
            run_id=os.urandom(16).hex(),
            label=self.label,
            suite=suite.name,
            target=self.info,
            selection=self.plan.selection,
            policy=observer.policy,
            sequence=sequence,
            cases=seen,
        )
        artifact.baseline = check_baseline(artifact)
        return artifact

    def _require_a_run(self, records: Sequence[Record]) -> None:
        tried = [record for record in records if record.outcome != "skipped"]
        if not tried and records and not self.plan.selection.shard:
            raise ParityError(f"every selected case is for other platforms than {self.label}.")
        refusal = f"cannot start {self.info.command[0]}"
        if tried and all(r.problems and refusal in r.problems[0] for r in tried):
            raise ParityError(f"the target is broken: {tried[0].problems[0]}.")


@contextmanager
def open_build(
    plan: Plan,
    target: Target | None = None,
    *,
    label: str | None = None,
    keep_in: Path | None = None,
    old: bool = False,
) -> Iterator[Build]:
    """The plan's own target, unless another is given. `--cli-version` is not an old build's."""
    label, version = ("old", None) if old else (label, plan.options.cli_version)
    target = target or resolve_target(plan.project, plan.suite, plan.named)
    with (
        open_host(plan.options.platform, plan.suite, target) as (host, hosted),
        open_runner(plan.suite, host, hosted, keep_in) as runner,
    ):
        yield Build(plan, runner, label, version)


def run_builds(plan: Plan, builds: Sequence[Build]) -> list[Artifact]:
    """An artifact for each build. Each case runs on all of them, back to back."""
    work: list[tuple[Runner, Sequence[Case]]] = [(build.runner, build.cases) for build in builds]
    with progress(f"{plan.task} {plan.suite.name}", len(plan.cases)) as advance:
        results = run_cases(work, plan.options.jobs or default_jobs(plan.cases), advance)
    return [build.artifact(records) for build, records in zip(builds, results, strict=True)]


def gather(
    plan: Plan, *, label: str | None = None, times: int = 1
) -> tuple[list[Artifact], list[str]]:
    """An artifact for each time the plan is run, and notes for the report."""
    kept = plan.project.new_folder("kept") if plan.options.keep else None
    with open_build(plan, label=label, keep_in=kept) as build:
        artifacts = [run_builds(plan, [build])[0] for _ in range(times)]
    return artifacts, [f"Sandboxes: {kept}"] if kept else []
