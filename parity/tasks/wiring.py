"""What all tasks share: flags in, a report out, and the one mapping to exit codes."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from invoke.context import Context
from invoke.exceptions import Exit
from invoke.parser.argument import Argument
from invoke.tasks import Task

from parity.errors import FAILED, NOT_CHECKED, ParityError
from parity.options import ReportOptions
from parity.tasks.flags import Flag, arguments_for, check_words, flags_of

if TYPE_CHECKING:
    from parity.report.model import Report

Body = Callable[..., "Report | None"]


class ParityTask(Task[Body]):
    """A task whose flags are its function's annotated parameters.

    A function that returns a report also gets the report flags.
    """

    def __init__(self, body: Body) -> None:
        super().__init__(body, name=body.__name__, positional=[], auto_shortflags=False)
        self.reports = body.__annotations__.get("return") is not None
        self.flags: list[Flag] = [
            *flags_of(body),
            *(flags_of(ReportOptions) if self.reports else ()),
        ]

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
        reports = ReportOptions()
        try:
            with _interruptible():
                if self.name.replace("_", "-") in sys.argv:
                    check_words(self.flags, sys.argv[1:])
                reports = self._report_options(given)
                if context.config.run.dry:
                    if not any(flag.name == "dry_run" for flag in self.flags):
                        raise ParityError(f"{self.name} has no dry run. Leave out --dry.")
                    given["dry_run"] = True
                passed = self._run(given, reports)
        except (Exception, KeyboardInterrupt) as error:
            self._explain(error, reports)
            raise Exit(code=NOT_CHECKED) from None
        if not passed:
            raise Exit(code=FAILED)

    def _report_options(self, given: dict[str, Any]) -> ReportOptions:
        from parity.report.publish import check_destinations

        reports = ReportOptions(**arguments_for(ReportOptions, given))
        others = [given.get(flag.name) for flag in flags_of(self.body) if flag.kind is Path]
        check_destinations(reports, [Path(other) for other in others if other])
        return reports

    def _run(self, given: dict[str, Any], reports: ReportOptions) -> bool:
        report: Report | None = self.body(**arguments_for(self.body, given))
        if report is None:
            return True
        from parity.report.publish import publish

        publish(report, reports)
        return report.passed

    def _explain(self, error: BaseException, reports: ReportOptions) -> None:
        from parity.console import status
        from parity.report.publish import publish_error

        message = str(error)
        if isinstance(error, KeyboardInterrupt):
            message = "interrupted; the run is incomplete, so nothing of it was recorded."
        elif not isinstance(error, ParityError | OSError):
            import traceback

            status(traceback.format_exc())
            message = f"this is a bug in cli-smoke-parity: {error!r}"
        status(f"error: {message}")
        with contextlib.suppress(ParityError):
            publish_error(self.name.replace("_", "-"), message, reports)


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
            if (
                number != getattr(signal, "SIGHUP", None)
                or signal.getsignal(number) != signal.SIG_IGN
            ):
                earlier[number] = signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
