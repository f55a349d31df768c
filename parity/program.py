"""The `parity` command: an Invoke program that runs exactly one task."""

import gc
import sys

from invoke.collection import Collection
from invoke.exceptions import Exit, ParseError
from invoke.program import Program

from parity import __version__
from parity.errors import NOT_CHECKED, ParityError, suggestion
from parity.tasks import namespace
from parity.tasks.flags import check_words
from parity.tasks.wiring import ParityTask

_CORE_FLAGS = ("help", "version", "list", "dry")


class _Parity(Program):
    def print_help(self) -> None:
        print("Usage: parity TASK [FLAGS]\n       parity TASK --help\n")
        self.list_tasks()

    def parse_tasks(self) -> None:
        try:
            _check_line(self.argv[1:])
            super().parse_tasks()
        except (ParseError, ParityError) as error:
            from parity.console import status

            status(f"error: {error}")
            raise Exit(code=NOT_CHECKED) from None

    def parse_core(self, argv: list[str] | None) -> None:
        try:
            super().parse_core(argv)
        except ParseError as error:
            raise Exit(f"error: {error}", code=NOT_CHECKED) from None

    def no_tasks_given(self) -> None:
        self.print_help()
        raise Exit(code=NOT_CHECKED)


def _check_line(words: list[str]) -> None:
    """One known task, then only its own flags and their values."""
    core = [f"--{name}" for name in _CORE_FLAGS] + ["-h", "-V", "-l"]
    words = [word for word in words if word not in core]
    if not words:
        return
    name, *rest = words
    if name not in namespace.task_names:
        raise ParityError(f"there is no task {name!r}. {suggestion(name, namespace.task_names)}")
    task = namespace[name]
    assert isinstance(task, ParityTask)
    check_words(task.flags, rest)
    flags = {flag.spelling: flag for flag in task.flags}
    remaining = iter(rest)
    for word in remaining:
        spelling, equals, _ = word.partition("=")
        if spelling in flags:
            if flags[spelling].kind is not bool and not equals:
                next(remaining, None)
        elif word.startswith("-"):
            raise ParityError(f"{name} has no flag {spelling}. {suggestion(spelling, flags)}")
        else:
            raise ParityError(
                f"{word!r} is not a flag of {name}, and parity runs one task at a time."
            )


def main() -> None:
    # Invoke builds and copies a parser for every task it is given.
    named = sys.argv[1] if sys.argv[1:] and sys.argv[1] in namespace.task_names else None
    listing = not {"--list", "-l"}.isdisjoint(sys.argv)
    tasks = Collection(namespace[named]) if named and not listing else namespace
    # A run allocates many small objects and few cycles, so frequent collection only costs time.
    gc.freeze()
    gc.set_threshold(50_000)
    _Parity(name="parity", binary="parity", version=__version__, namespace=tasks).run(sys.argv)
