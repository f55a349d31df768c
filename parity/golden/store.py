"""A suite's golden files on disk."""

from pathlib import Path

from parity.artifact.model import Artifact, Record
from parity.files import SavedText, read_saved, read_text, write_atomic
from parity.golden.layout import Snapshot, parse, render, snapshot
from parity.observe.record import Observer
from parity.platforms import FAMILIES, family
from parity.suite.model import Case, Suite


class Goldens:
    """The goldens that apply to one artifact's platform."""

    def __init__(self, suite: Suite, artifact: Artifact) -> None:
        self.suite, self.family = suite, family(artifact.platform)
        # Today's rules, not the artifact's: a redaction added since then applies to it too.
        self._observer = Observer(suite.policy)
        self._fold_crlf = suite.file.shape.native_newlines and self.family == "windows"

    def path(self, case: Case) -> Path:
        return self.suite.golden_path(case, self.family)

    def exists(self, case: Case) -> bool:
        return case.golden != "none" and self.path(case).is_file()

    def actual(self, record: Record) -> Snapshot:
        renames = self.suite.file.golden.placeholders
        return snapshot(self._observer, record, renames, fold_crlf=self._fold_crlf)

    def pinned(self, case: Case) -> Snapshot | None:
        return parse(read_text(self.path(case), "golden"))

    def write(self, case: Case, actual: Snapshot) -> None:
        """A rewritten file keeps its encoding and line endings."""
        path = self.path(case)
        saved = read_saved(path, "golden") if path.is_file() else SavedText("")
        write_atomic(path, saved.encode(render(actual).replace("\n", saved.newline)))

    def orphans(self) -> list[Path]:
        """Files that no declared case has, on any platform."""
        cases = [case for case in self.suite.cases if case.golden != "none"]
        declared = {self.suite.golden_path(case, name) for case in cases for name in FAMILIES}
        folders = [self.suite.golden_folder / name for name in ("", *FAMILIES)]
        found = {path for folder in folders for path in folder.glob("*.golden")}
        # Where names ignore case, a file may be a declared one under another spelling.
        twins = {str(path).lower(): path for path in declared if path.exists()}
        return sorted(
            path
            for path in found - declared
            if not ((twin := twins.get(str(path).lower())) and twin.samefile(path))
        )
