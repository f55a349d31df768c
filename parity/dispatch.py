"""A command as an Invoke task: flags in, a report out, and the one mapping to exit codes."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from invoke.context import Context
from invoke.exceptions import Exit
from invoke.parser.argument import Argument
from invoke.tasks import Task

from parity import commands
from parity.base.console import status
from parity.base.errors import FAILED, NOT_CHECKED, ParityError
from parity.base.flags import arguments_for, flags_of, refuse_dropped_values
from parity.report import publish
from parity.report.model import Report


class ParityTask(Task[Callable[..., Report | None]]):
    def __init__(self, name: str) -> None:
        super().__init__(commands.load(name), name=name, positional=[], auto_shortflags=False)
        self.__doc__ = commands.summary(name)
        self.flags = publish.task_flags(self.body)

    def get_arguments(self, ignore_unknown_help: bool | None = None) -> list[Argument]:
        return [
            Argument(
                names=(flag.spelling[2:],),
                attr_name=flag.name if "_" in flag.name else None,
                kind=flag.kind if flag.kind in (bool, list) else str,
                default=False if flag.kind is bool else None,
                help=flag.help + " Repeats." * (flag.kind is list),
            )
            for flag in self.flags
        ]

    def __call__(self, context: Context, **given: Any) -> Any:
        self.times_called += 1
        sys.dont_write_bytecode = bool(os.environ.get("PYTHONDONTWRITEBYTECODE"))  # Invoke sets it
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 10_000))  # for deeply nested JSON
        files = publish.ReportOptions()
        try:
            with _interruptible():
                if self.name in sys.argv:
                    refuse_dropped_values(self.flags, sys.argv[1:])
                paths = [given.get(flag.name) for flag in flags_of(self.body) if flag.kind is Path]
                files = publish.destinations(given, map(Path, filter(None, paths)))
                if context.remainder:
                    raise ParityError("nothing reads the words after `--`. Leave them out.")
                if context.config.run.dry and not any(f.name == "dry_run" for f in self.flags):
                    raise ParityError(f"{self.name} has no dry run. Leave out --dry.")
                given |= {"dry_run": True} if context.config.run.dry else {}
                if report := self.body(**arguments_for(self.body, given)):
                    publish.publish(report, files)
        except (Exception, KeyboardInterrupt) as error:
            self._explain(error, files)
            raise Exit(code=NOT_CHECKED) from None
        if report and not report.passed:
            raise Exit(code=FAILED)

    def _explain(self, error: BaseException, reports: publish.ReportOptions) -> None:
        message = str(error)
        if isinstance(error, KeyboardInterrupt):
            message = "interrupted; the run is incomplete, so nothing of it was recorded."
        elif not isinstance(error, ParityError | OSError):
            import traceback

            status(traceback.format_exc())
            message = f"this is a bug in cli-smoke-parity: {error!r}"
        status(f"error: {message}")
        with contextlib.suppress(ParityError):
            publish.publish_error(self.name, message, reports)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """A request to end unwinds like Ctrl-C, and a second one cannot cut the clean-up short."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    signals = [getattr(signal, name) for name in names if hasattr(signal, name)]
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            raise KeyboardInterrupt

    earlier = {}
    with contextlib.suppress(ValueError):  # only the main thread may handle signals
        for number in signals:
            under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                earlier[number] = signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
