"""A case or a chain as a variation has it."""

import posixpath
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from parity.base.jsontext import map_strings, strings_in
from parity.model.case import NO_FIXTURE, Case, used_in
from parity.run.sandbox import NOT_FIXTURE, Sandbox, walk
from parity.suite.model import Suite
from parity.variations import VARIATIONS
from parity.variations.variation import Input, Surroundings

_ARGUMENT = re.compile(r"(--?[\w-]+=)?(<TMPDIR>(?:/|\Z))?(.*)", re.DOTALL)
_LARGEST_TEXT = 2**20


class Varied(NamedTuple):
    cases: list[Case]
    rewritten: dict[str, str] = {}  # files of the fixture
    moved: dict[str, str] = {}

    def change(self, sandbox: Sandbox) -> None:
        """Once the fixture is in it."""
        for name, text in self.rewritten.items():
            sandbox.write(name, text)
        for old, new in self.moved.items():
            destination = sandbox.inside(sandbox.locate(new))
            destination.parent.mkdir(parents=True, exist_ok=True)
            sandbox.locate(old).rename(destination)


def varied(suite: Suite, cases: Sequence[Case], name: str, *, windows: bool) -> Varied | str:
    """Or why that would be the plain run again."""
    variation = VARIATIONS[name]
    if isinstance(variation, Surroundings):
        reason = _why_not(suite, cases, variation, windows)
        return reason or Varied([replace(case, variation=name) for case in cases])
    changed = _Inputs(suite, cases, variation, windows).varied()
    if changed == Varied(list(cases)):
        return (
            "there is no text to change" if variation.content else "no argument names a given file"
        )
    return changed


def _why_not(suite: Suite, cases: Sequence[Case], variation: Surroundings, windows: bool) -> str:
    if windows and not variation.on_windows:
        return "Windows has no such thing"
    if (variables := variation.env()) is None:
        return "this machine cannot provide it"
    own = {name for case in cases for name in (*case.env, *case.pass_env)}
    if not own.isdisjoint([*variables, *["LC_ALL"] * variation.recodes]):
        return "the case sets it"
    words = [[case.args, case.before, case.stdin, case.mcp, list(case.files)] for case in cases]
    if variation.recodes and not all(text.isascii() for text in strings_in(words)):
        return "the case is given UTF-8"
    has_files_there = (suite.fixture_folder(cases[0].fixture) / "@home").exists()
    if not variation.has_home and (has_files_there or "<HOME>" in used_in(list(cases))):
        return "the case uses the home"
    return ""


class _Inputs:
    """Only files that the suite gives are changed, so that this is known before anything runs."""

    def __init__(
        self, suite: Suite, cases: Sequence[Case], variation: Input, windows: bool
    ) -> None:
        self._cases, self._variation, self._windows = cases, variation, windows
        fixture = suite.fixture_folder(cases[0].fixture)
        listing = walk(fixture) if cases[0].fixture not in NO_FIXTURE and fixture.is_dir() else ()
        self._fixture = {
            name: path
            for name, path in listing
            if name[0] != "@" and path.name not in NOT_FIXTURE and path.is_file()
            if not path.is_symlink()
        }
        written = (_in_work(name) for case in cases for name in case.files)
        self._files = {*self._fixture, *(n for n in written if n[0] != "<" and n[-1] != "/")}
        self._folders = {".", *(p.as_posix() for n in self._files for p in Path(n).parents)}
        self._named: set[str] = set()
        for case in cases:
            self._with_arguments(case, self._note)

    def _note(self, path: str, typed: str) -> str:
        self._named.add(path)
        return typed

    def _with_arguments(self, case: Case, change: Callable[[str, str], str]) -> Case:
        """`change` gets the path from the working folder, and the path as it is typed."""
        cwd = _in_work(f"{case.cwd}/.")

        def changed(word: str) -> str:
            parts = _ARGUMENT.fullmatch(word)
            assert parts
            option, work, rest = parts.groups("")
            path = posixpath.normpath(posixpath.join("" if work else cwd, rest))
            is_given = (work or rest) and (path in self._files or path in self._folders)
            return option + change(path, work + rest) if is_given else word

        mcp = case.mcp and replace(
            case.mcp, arguments={k: map_strings(v, changed) for k, v in case.mcp.arguments.items()}
        )
        lists = {
            key: map_strings(getattr(case, key), changed) for key in ("args", "before", "setup")
        }
        return replace(case, mcp=mcp, **lists)

    def varied(self) -> Varied:
        if self._variation.content:
            return self._with_other_text(self._variation.content)
        if self._variation.place:
            return self._elsewhere(self._variation.place)
        return Varied([self._respelled(case) for case in self._cases])

    def _respelled(self, case: Case) -> Case:
        spelling = self._variation.spelling
        assert spelling

        def change(path: str, typed: str) -> str:
            word = spelling(path)
            word = word if word.startswith("<") else typed if typed == "." else spelling(typed)
            return word.replace("/", "\\") if self._windows else word

        changed = replace(self._with_arguments(case, change), setup=case.setup)
        return case if case.command else changed  # another program may run on another system

    def _elsewhere(self, place: Callable[[str], str]) -> Varied:
        taken = self._files | self._folders
        moves = {
            name: place(name) for name in self._named & self._files if place(name) not in taken
        }

        def moved(case: Case) -> Case:
            case = self._with_arguments(
                case, lambda p, typed: place(typed) if p in moves else typed
            )
            files = {moves.get(_in_work(name), name): text for name, text in case.files.items()}
            stdin_file = moves.get(_in_work(case.stdin_file), case.stdin_file)
            return replace(case, files=files, stdin_file=stdin_file)

        in_fixture = {old: new for old, new in moves.items() if old in self._fixture}
        return Varied(list(map(moved, self._cases)), moved=in_fixture)

    def _with_other_text(self, content: Callable[[str], str]) -> Varied:
        """In the files that arguments name. If they name none, in all that are not hidden."""
        chosen = self._named & self._files or {
            n for n in self._files if not re.search(r"(^|/)\.", n)
        }
        chosen |= {_in_work(case.stdin_file) for case in self._cases} & self._files
        texts = {name: _text_of(self._fixture[name]) for name in chosen & self._fixture.keys()}
        cases = [
            replace(
                case,
                stdin=case.stdin and content(case.stdin),
                files={
                    name: content(text) if text and _in_work(name) in chosen else text
                    for name, text in case.files.items()
                },
            )
            for case in self._cases
        ]
        return Varied(
            cases, {n: new for n, old in texts.items() if old and (new := content(old)) != old}
        )


def _in_work(name: str) -> str:
    return name.removeprefix("<TMPDIR>/").removeprefix("./")


def _text_of(path: Path) -> str:
    """Empty unless it is UTF-8 text."""
    data = path.read_bytes() if path.stat().st_size <= _LARGEST_TEXT else b""
    text = data.decode(errors="ignore")
    return text if text.encode() == data and "\0" not in text else ""
