"""The gate's steps in order, with each suite run once."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

from parity.features.gate.steps import Step, StepResult, run_together
from parity.suite.project import Project

_VERDICT = re.compile(r"^(?:PASSED|FAILED|SKIPPED) [\w-]+: [^\r\n]*", re.MULTILINE)
_READERS = ("golden", "audit")


def verdict_in(output: bytes) -> str | None:
    """The line in which a task gave its result."""
    return next(reversed(_VERDICT.findall(output.decode(errors="replace"))), None)


def results(project: Project, steps: Sequence[Step]) -> Iterator[tuple[Step, StepResult]]:
    """One at a time, but for those that only read the same `collect`, which run together."""
    waiting = list(steps)
    collected: list[str] | None = None  # the flags of the `collect` whose result still stands
    while waiting:
        reading = list(takewhile(partial(_reads, collected), waiting))
        batch = reading or waiting[:1]
        del waiting[: len(batch)]
        ended = run_together(project, batch, is_collected=bool(reading))
        yield from zip(batch, ended, strict=True)
        task, *args = batch[0].task_words or [""]
        if task not in (*_READERS, "compare"):
            collected = args if task == "collect" and verdict_in(ended[0].output) else None


def _reads(collected: list[str] | None, step: Step) -> bool:
    task, *args = step.task_words or [""]
    return task in _READERS and args == collected
