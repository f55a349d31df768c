"""The `parity` command: an Invoke program that runs exactly one task."""

import gc
import sys
from itertools import pairwise

from invoke.collection import Collection
from invoke.exceptions import Exit, ParseError
from invoke.parser import Parser, ParseResult
from invoke.program import Program

from parity import __version__, commands
from parity.base.errors import NOT_CHECKED, ParityError, suggestion
from parity.base.flags import Flag, flags_of, refuse_dropped_values
from parity.dispatch import ParityTask, attempt
from parity.report.publish import ReportOptions

_CORE_FLAGS = ("help", "version", "list", "dry", "complete")


class _Parity(Program):
    def print_help(self) -> None:
        print("Usage: parity TASK [FLAGS]\n       parity TASK --help\n")
        self.list_tasks()

    def parse_core(self, argv: list[str] | None) -> None:
        try:
            super().parse_core(argv)
        except ParseError as error:
            raise Exit(f"error: {error}", code=NOT_CHECKED) from None

    def parse_tasks(self) -> None:
        try:
            for name in self.collection.task_names.keys() & self.core.unparsed[:1]:
                refuse_dropped_values(self._flags(name), self.core.unparsed)
            super().parse_tasks()
            self._refuse_leftovers(self.tasks)
        except (ParseError, ParityError) as error:
            self._fail(str(error))

    def no_tasks_given(self) -> None:
        self.print_help()
        raise Exit(code=NOT_CHECKED)

    def _fail(self, message: str) -> None:
        """The line did not parse, but the files that it names must not keep an earlier result."""
        name, *words = self.core.unparsed or [""]
        known = name in self.collection.task_names
        flags = self._flags(name) if known else list(flags_of(ReportOptions))
        parts = [
            part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
        ]
        given = {f[2:].replace("-", "_"): v for f, v in pairwise(parts) if f[:2] == "--" != v[:2]}
        with attempt(name, flags, given | {"dry_run": "--dry-run" in words}):
            raise ParityError(message)

    def _make_parser(self) -> Parser:
        parser = super()._make_parser()
        parser.ignore_unknown = True  # so that a stray word is handed back, and can be explained
        return parser

    def _flags(self, name: str) -> list[Flag]:
        task = self.collection[name]
        assert isinstance(task, ParityTask)
        return task.flags

    def _refuse_leftovers(self, parsed: ParseResult) -> None:
        core = [a for a in self.core[0].args.values() if a.got_value and a.name not in _CORE_FLAGS]
        tasks = [str(context.name) for context in parsed]
        left = [*tasks[1:], *parsed.unparsed, *(f"--{argument.name}" for argument in core)]
        if not left:
            return
        word = left[0]
        if not tasks:
            raise ParityError(f"there is no task {word!r}. {suggestion(word, commands.NAMES)}")
        flags = {flag.spelling: flag for flag in self._flags(tasks[0])}
        if word.startswith("-"):
            raise ParityError(f"{tasks[0]} has no flag {word}. {suggestion(word, flags)}")
        given = [given.partition("=")[0] for given in self.core.unparsed]
        for spelling, flag in flags.items():
            if given.count(spelling) > 1 and flag.kind not in (bool, list):
                raise ParityError(f"{spelling} is given twice, and takes one value.")
        raise ParityError(
            f"{word!r} is not a flag of {tasks[0]}, and parity runs one task at a time."
        )


def main() -> None:
    # A run allocates many small objects and few cycles, so frequent collection only costs time.
    gc.set_threshold(50_000)
    # Importing only the command that is named is most of a quick start.
    names = [name for name in sys.argv[1:2] if name in commands.NAMES]
    listing = not {"--list", "-l"}.isdisjoint(sys.argv)
    tasks = Collection(*map(ParityTask, names if names and not listing else commands.NAMES))
    gc.freeze()
    _Parity(__version__, tasks, "parity", "parity", binary_names=["parity"]).run(sys.argv)
