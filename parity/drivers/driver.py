"""How a case talks to its started command."""

from collections.abc import Iterable, Mapping

from parity.model.artifact import Record
from parity.model.case import Case, Comparable
from parity.process.child import Child
from parity.process.launch import Finished, Launch


class Driver:
    """The default: the case's text goes down a pipe, and the two streams are the result."""

    default_comparable: list[Comparable] | None = None  # else it follows from the expectations

    def drives(self, case: Case) -> bool:
        return True

    def problems(self, case: Case) -> Iterable[str]:
        """Why this case's keys cannot mean what their author intended."""
        return ()

    def load(self) -> None:
        """Slow imports, so that they are done before the case's clock starts."""

    def sends_input(self, case: Case) -> bool:
        return case.stdin is not None or bool(case.stdin_file)

    def launching(self, launch: Launch, case: Case) -> Launch:
        """How the case's own command starts."""
        return launch._replace(
            has_input=launch.has_input or self.sends_input(case),
            merges_streams=case.merge_streams,
            counts_children="no_children" in case.expect,
        )

    def talk(self, child: Child, case: Case, values: Mapping[str, str], stdin: bytes) -> Finished:
        """`values` fills placeholders."""
        return child.run_to_end(stdin)

    def explain_exit(self, record: Record) -> str:
        """What an unexpected exit code means, to follow the finding."""
        return ""

    def describe(self, case: Case) -> str:
        """Markdown to follow the arguments, in a generated table."""
        return ""
