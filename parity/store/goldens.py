"""Golden files: a case's exact result as text. Any two results that differ have different texts."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from parity.base.files import SavedText, read_saved, read_text, write_atomic
from parity.base.platforms import FAMILIES, family
from parity.model.artifact import STREAMS
from parity.model.case import Case, fill
from parity.observe.observation import Observation
from parity.suite.model import Suite

Snapshot = dict[str, Any]  # exit, stdout, stderr and perhaps files, each as the file spells it

_MARKER = re.compile(r"^--- (stdout|stderr|file .*)\n", re.MULTILINE)
_CODEC = re.compile(r"⟦(UTF-(?:16|32)-[LB]E)⟧")
_EXIT = re.compile(r"exit: (-?\d{1,12})\n")


def snapshot(
    seen: Observation, renames: Mapping[str, str], *, fold_crlf: bool, like: Snapshot | None = None
) -> Snapshot:
    """With `like`, each stream is read in the codec that that snapshot names."""

    def section(text: str) -> str:
        text = fill(text.replace("\r\n", "\n") if fold_crlf else text, renames)
        # Spelled out, so that a CLI's CR differs from one that git or an editor added.
        text = text.replace("\r", "⟦CR⟧").replace("\0", "⟦0x00⟧")
        if text and not text.endswith("\n"):
            text += "⟦NO-EOL⟧\n"
        return _MARKER.sub(r"⟦TEXT⟧\g<0>", text)

    pinned: Snapshot = {"exit": seen.record.exit_code}
    for stream in STREAMS:
        output = seen.output(stream)
        if like:
            codec = named[1].lower() if (named := _CODEC.match(like[stream])) else "utf-8"
            output = seen.read(getattr(seen.raw, stream).to_bytes(), stream, codec)
        pinned[stream] = section(output.exact())
    files = {
        _one_line(name): section(file + "\n" if isinstance(file, str) else file.exact())
        for name, file in seen.files().items()
    }
    return pinned | {"files": files}


def _one_line(name: str) -> str:
    return name.replace("\r", "⟦CR⟧").replace("\n", "⟦0x0A⟧")


def render(pinned: Snapshot) -> str:
    sections = [(stream, pinned[stream]) for stream in STREAMS]
    sections += [(f"file {name}", text) for name, text in sorted(pinned["files"].items())]
    return f"exit: {pinned['exit']}\n" + "".join(f"--- {name}\n{text}" for name, text in sections)


def parse(text: str) -> Snapshot | None:
    """None where the text is not in the layout."""
    head, *rest = _MARKER.split(text if text.endswith("\n") else text + "\n")
    names, bodies = rest[0::2], rest[1::2]
    code = _EXIT.fullmatch(head)
    if not code or tuple(names[:2]) != STREAMS or len(set(names)) < len(names):
        return None
    sections = dict(zip(names, bodies, strict=True))
    files = {name.removeprefix("file "): sections[name] for name in names[2:]}
    return {"exit": int(code[1]), "stdout": bodies[0], "stderr": bodies[1], "files": files}


class Goldens:
    """The goldens that apply to one platform."""

    def __init__(self, suite: Suite, platform: str) -> None:
        self.suite, self.family = suite, family(platform)
        self._fold_crlf = suite.file.shape.native_newlines and self.family == "windows"

    def path(self, case: Case) -> Path:
        return self.suite.golden_path(case, self.family)

    def exists(self, case: Case) -> bool:
        return case.golden != "none" and self.path(case).is_file()

    def actual(self, seen: Observation, like: Snapshot | None = None) -> Snapshot:
        renames = self.suite.file.golden.placeholders
        return snapshot(seen, renames, fold_crlf=self._fold_crlf, like=like)

    def holds(self, pinned: Snapshot | None, seen: Observation) -> bool:
        """A golden may name a codec that the output has no byte order mark for."""
        return pinned is not None and pinned in (self.actual(seen), self.actual(seen, pinned))

    def exit_code(self, case: Case) -> int:
        """The pinned one, else 0. A damaged golden is the golden check's finding."""
        # A skipped side records what the running side expects.
        family = self.family if case.runs_on(self.family) else case.platforms[0]
        if case.golden == "none" or not (path := self.suite.golden_path(case, family)).is_file():
            return 0
        return int(pinned[1]) if (pinned := _EXIT.match(read_text(path, "golden"))) else 0

    def pinned(self, case: Case) -> Snapshot | None:
        return parse(read_text(self.path(case), "golden"))

    def write(self, case: Case, actual: Snapshot) -> None:
        """A rewritten file keeps its encoding and line endings."""
        path = self.path(case)
        saved = read_saved(path, "golden") if path.is_file() else SavedText("")
        write_atomic(path, saved.encode(render(actual).replace("\n", saved.newline)))

    def orphans(self, suites: Sequence[Suite]) -> list[Path]:
        """Files that no case of these suites has, on any platform."""
        declared = {
            folder / name / f"{case.id}.golden"
            for suite in suites
            for folder in [suite.golden_folder.resolve()]
            for case in suite.cases
            if case.golden != "none"
            for name in (FAMILIES if case.golden == "per-platform" else [""])
        }
        folders = [self.suite.golden_folder.resolve() / name for name in ("", *FAMILIES)]
        found = {path for folder in folders for path in folder.glob("*.golden")}
        # Where names ignore case, a file may be a declared one under another spelling.
        twins = {str(path).lower(): path for path in declared if path.exists()}
        return sorted(
            path
            for path in found - declared
            if not ((twin := twins.get(str(path).lower())) and twin.samefile(path))
        )
