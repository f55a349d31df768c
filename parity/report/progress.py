"""Progress: a bar on a terminal, and an occasional plain line elsewhere."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from parity.console import status

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call, from any thread, when one more is done."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=total)
            yield lambda: bar.advance(task)
        return
    numbers, last_line = itertools.count(1), time.monotonic()

    def advance() -> None:
        nonlocal last_line
        done = next(numbers)
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            status(f"{title}: {done:,} of {total:,}")

    yield advance
