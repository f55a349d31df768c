"""The gate's steps in order, with each suite run once."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import takewhile

from parity.features.gate.steps import Step, StepResult, step_started
from parity.suite.project import Project

_VERDICT = re.compile(r"^(?:PASSED|FAILED|SKIPPED) [\w-]+: [^\r\n]*", re.MULTILINE)
_READERS = ("golden", "audit")


def verdict_in(output: bytes) -> str | None:
    """The line in which a task gave its result."""
    return next(reversed(_VERDICT.findall(output.decode(errors="replace"))), None)


def results(project: Project, steps: Sequence[Step]) -> Iterator[tuple[Step, StepResult]]:
    """One at a time, but for those that only read the same `collect`, which run together."""
    waiting = list(steps)
    readers: list[list[str]] = []  # the lines that the last `collect` still answers
    while waiting:
        reading = list(takewhile(lambda step: step.task_words in readers, waiting))
        batch = reading or waiting[:1]
        del waiting[: len(batch)]
        with ExitStack() as stack:
            started = (step_started(project, s, is_collected=bool(reading)) for s in batch)
            ended = [finish() for finish in [*map(stack.enter_context, started)]]
        yield from zip(batch, ended, strict=True)
        task, *args = batch[0].task_words or [""]
        if task == "collect" and verdict_in(ended[0].output):
            readers[:] = [[reader, *args] for reader in _READERS]
        elif task not in (*_READERS, "compare"):
            readers.clear()
