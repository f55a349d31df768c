"""Which variations apply to which cases, running them, and confirming what they find."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec.structs import replace

from parity.base.console import progress
from parity.base.secrets import SECRETS
from parity.checks.accepted import Result
from parity.features.vary import oracles
from parity.model.case import Case, sandbox_groups
from parity.model.findings import Finding
from parity.pipeline.gather import Run, require_a_run
from parity.pipeline.judge import judge
from parity.pipeline.plan import Plan
from parity.run.masking import masked
from parity.run.schedule import default_jobs, run_groups
from parity.run.varied import varied
from parity.suite.model import Suite
from parity.variations import surroundings
from parity.variations.variation import Surroundings, Variation

_FURTHER_RUNS = 2  # before a variation is blamed; a case that flips a coin would pass one in eight


class Job(NamedTuple):
    side: int
    group: int
    variation: str = ""
    attempt: int = 0


class VariedRun(NamedTuple):
    """One variation of one case or chain: on one side, or between two."""

    group: int
    variation: Variation
    jobs: tuple[Job, ...]


class Blame(NamedTuple):
    trial: VariedRun
    finding: Finding
    results: tuple[Result, ...]  # the one that went wrong comes last


def why_left_out(suite: Suite, case: Case, variation: Variation) -> str:
    for skip in suite.file.vary.skip:
        covers = not skip.cases or any(fnmatchcase(case.id, glob) for glob in skip.cases)
        if covers and variation.name in skip.variations:
            return skip.reason
    return "it does not run the CLI" * (not case.runs_the_cli)


def plan_trials(
    suite: Suite,
    groups: Sequence[Sequence[Case]],
    group: int,
    variation: Variation,
    windows: Sequence[bool],
) -> list[VariedRun] | str:
    """Or why there is none. `groups` has the group's cases on each side."""
    reasons = [why_left_out(suite, case, variation) for case in groups[0]]
    if all(reasons) or groups[0][0].variation:
        return reasons[0] or "the case has its own variation"
    changes = [
        varied(suite, cases, variation.name, windows=is_windows)
        for cases, is_windows in zip(groups, windows, strict=True)
    ]
    if all(isinstance(change, str) for change in changes):
        return str(changes[0])
    # A side on which it changes nothing has had its run.
    jobs = [
        Job(side, group, "" if isinstance(change, str) else variation.name)
        for side, change in enumerate(changes)
    ]
    if isinstance(variation, Surroundings):
        return [VariedRun(group, variation, (job,)) for job in jobs if job.variation]
    return [VariedRun(group, variation, tuple(jobs))]


class Experiment:
    def __init__(self, plan: Plan, runs: Sequence[Run]) -> None:
        self._plan, self._runs = plan, runs
        self.groups = list(zip(*(sandbox_groups(run.cases) for run in runs), strict=True))
        self._results: dict[Job, list[Result]] = {}
        self.red: list[Finding] = []  # of the plain runs
        self.unsteady: dict[str, Finding] = {}  # by case
        self.unconfirmed: list[Blame] = []

    @property
    def runs_made(self) -> int:
        return sum(r.record.outcome != "skipped" for each in self._results.values() for r in each)

    def plain(self, side: int, group: int) -> list[Result]:
        return self._results[Job(side, group)]

    def run_plain(self) -> None:
        sides, groups = range(len(self._runs)), range(len(self.groups))
        self._run(Job(side, group) for group in groups for side in sides)
        for side, run in enumerate(self._runs):
            records = [each.record for group in groups for each in self.plain(side, group)]
            require_a_run(self._plan, run.header, records)
            self.red += [f for g in groups for f in self.plain(side, g)[0].artifact.baseline or ()]

    def steps(self, trial: VariedRun) -> list[int]:
        """Those of the group that the trial can judge."""
        plain = [self.plain(job.side, job.group) for job in trial.jobs]
        if any(results[0].artifact.baseline for results in plain):
            return []
        return [
            step
            for step, results in enumerate(zip(*plain, strict=True))
            if not any(each.record.stands_aside for each in results)
            and len({each.case.exit_code for each in results}) == 1
            and not why_left_out(
                self._plan.suite, self.groups[trial.group][0][step], trial.variation
            )
        ]

    def blames(self, trials: Sequence[VariedRun]) -> list[Blame]:
        self._run(job for trial in trials for job in trial.jobs)
        suspects = [blame for trial in trials if (blame := self._blame(trial, 0))]
        attempts = range(1, _FURTHER_RUNS + 1)
        plain = dict.fromkeys(j._replace(variation="") for b in suspects for j in b.trial.jobs)
        self._run(job._replace(attempt=n) for job in plain for n in attempts)
        for job in plain:
            self._note_unsteadiness(job, attempts)
        if unsteady := {b.trial for b in suspects if b.finding.case in self.unsteady}:
            again = (self._blame(b.trial, 0) if b.trial in unsteady else b for b in suspects)
            suspects = list(filter(None, again))
        self._run(j._replace(attempt=n) for b in suspects for j in b.trial.jobs for n in attempts)
        confirmed = [blame for blame in suspects if all(self._recurs(blame, n) for n in attempts)]
        self.unconfirmed = [b for b in suspects if all(b is not other for other in confirmed)]
        return confirmed

    def _note_unsteadiness(self, job: Job, attempts: Iterable[int]) -> None:
        for attempt in attempts:
            again = self._results[job._replace(attempt=attempt)]
            for first, later in zip(self._results[job], again, strict=True):
                found = (
                    None
                    if first.record.stands_aside
                    else next(oracles.unsteadiness(first, later), None)
                )
                if found:
                    self.unsteady.setdefault(found.case, replace(found, scope=first.side))

    def _recurs(self, blame: Blame, attempt: int) -> bool:
        """Text that differs between platforms must also be steady on each."""
        again, first = self._blame(blame.trial, attempt), blame.finding
        if again is None or (again.finding.case, again.finding.path) != (first.case, first.path):
            return False
        is_between = len(blame.trial.jobs) > 1 and first.kind == "difference"
        return not is_between or again.finding.text == first.text

    def _blame(self, trial: VariedRun, attempt: int) -> Blame | None:
        """The first step that goes wrong. Later ones only follow from it."""
        for step in self.steps(trial):
            plain = [self.plain(job.side, job.group)[step] for job in trial.jobs]
            ran = [self._results[job._replace(attempt=attempt)][step] for job in trial.jobs]
            if plain[0].case.id in self.unsteady:
                continue
            if isinstance(trial.variation, Surroundings):
                results, found = (
                    (*plain, *ran),
                    oracles.against_plain(plain[0], ran[0], trial.variation),
                )
            else:
                results, found = tuple(ran), oracles.between_platforms(plain, ran, trial.variation)
            if finding := next(found, None):
                return Blame(trial, finding, results)
        return None

    def _run(self, wanted: Iterable[Job]) -> None:
        plan = self._plan
        jobs = [job for job in dict.fromkeys(wanted) if job not in self._results]
        work = [(self._runs[job.side].runner, list(self._cases(job))) for job in jobs]
        with progress(f"vary {plan.suite.name}", len(work)) as advance:
            known = len(SECRETS)
            done = run_groups(work, plan.options.jobs or default_jobs(plan.cases), advance)
        for job, (_, cases), records in zip(jobs, work, done, strict=True):
            header, around = self._runs[job.side].header, surroundings(job.variation)
            held = map(masked, records) if len(SECRETS) > known else records
            by_id = {record.id: oracles.with_escaped_paths(record, around) for record in held}
            artifact = judge(header, plan.suite, cases, by_id)
            self._results[job] = [
                Result(header.label, artifact, *pair) for pair in artifact.results()
            ]

    def _cases(self, job: Job) -> Iterator[Case]:
        for case in self.groups[job.group][job.side]:
            yield replace(case, variation=job.variation) if job.variation else case
