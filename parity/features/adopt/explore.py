"""Asking a CLI about itself: its version, its help, and the help of its subcommands."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from parity.base.errors import ParityError
from parity.base.files import write_atomic
from parity.features.adopt.recipe import Recipe
from parity.features.adopt.starter import PROBES, Reply, starter_case
from parity.features.adopt.suite_text import suite_text
from parity.model.artifact import Record
from parity.pipeline.gather import gather, own_side
from parity.pipeline.plan import RunOptions, make_plan

MOST_SUBCOMMANDS, _DEEPEST = 30, 2
_NAME = r"[a-z][a-z0-9:_-]*"
_HEADING = re.compile(r"(?i)^\W*[\w ]{0,30}commands?\b[\w ]{0,20}\W*$")
_ENTRY = re.compile(
    rf"[\s│]+(?:\* )?({_NAME})(?:[,|] ?\S+)*(?: [\[<]\S+)*(?::? {{2,}}\S|\t|[\s│]*$)"
)
_HARMLESS = ("list", "ls", "show", "status", "info", "get", "version", "search", "check")
_CRASH = re.compile(r"(?i)traceback|cannot find|module|not found|panic|no such file")


class Explorer:
    def __init__(self, recipe: Recipe, draft: Path) -> None:
        """`draft` is a scratch suite file, so that each question runs as a case would."""
        self._recipe, self._draft = recipe, draft
        self._replies: dict[str, Reply] = {}
        self.cases: dict[str, dict[str, Any]] = {}
        self.notes: list[str] = []

    def explore(self) -> None:
        heard: list[Reply] = []
        for attempt in range(max(map(len, PROBES.values()))):
            spellings = {n: [each[attempt]] for n, each in PROBES.items() if attempt < len(each)}
            heard += (
                replies := self._ask({n: a for n, a in spellings.items() if n not in self.cases})
            )
            if all(reply.first.outcome != "exited" for reply in replies):
                break
        self.cases = {name: self.cases[name] for name in PROBES if name in self.cases}
        if not self.cases.keys() & {"version", "help"}:
            self._without_an_answer(heard)
        elif unanswered := [name for name in PROBES if name not in self.cases]:
            self.notes.append(f"No steady answer to assert, so no case: {', '.join(unanswered)}.")
        if "help" in self.cases:
            self._walk()

    def _ask(self, questions: Mapping[str, Sequence[str]]) -> list[Reply]:
        if not questions:
            return []
        tables = [
            {"id": n, "args": list(args), "shape_parity": True} for n, args in questions.items()
        ]
        write_atomic(self._draft, suite_text(self._recipe, tables).encode())
        plan = make_plan("init", RunOptions(suite=str(self._draft)))
        first, second = gather(plan, own_side(plan), times=2)
        version = first.target.version if first.target else None
        replies = list(map(Reply, first.records, second.records))
        for reply in replies:
            if case := starter_case(reply.first.id, reply, version):
                self.cases[reply.first.id], self._replies[reply.first.id] = case, reply
        return replies

    def _without_an_answer(self, heard: Sequence[Reply]) -> None:
        """A CLI that cannot even start fails every probe alike, which must not be its contract."""
        record = heard[0].first
        is_alike = len({tuple(reply.texts.values()) for reply in heard}) == 1
        has_crashed = record.exit_code and is_alike and _CRASH.search(record.stderr_normalized)
        if record.outcome != "exited" or has_crashed:
            raise _does_not_start(self._recipe, record)
        if not self.cases:
            expect = {f"expect.{s}_exact": heard[0].texts[s] for s in heard[0].portable}
            keys = {"id": "first", "args": record.args, "exit_code": record.exit_code}
            self.cases["first"] = keys | {"comparable": heard[0].portable} | expect
        self.notes.append("It gave neither a version nor help, so the suite is yours to fill in.")

    def _walk(self) -> None:
        """One subcommand is asked first. If it does not answer with help, no other is asked."""
        text = _text(self._replies["help"])
        waiting = [[name] for name in subcommands_in(text, self._recipe.name)]
        flag = ["help"] if ["help"] in waiting else self.cases["help"]["args"]  # that is safer
        if flag != ["help"] and not re.search(r"--help|-h\b", text):
            return

        def ask(paths: list[list[str]]) -> Iterator[list[str]]:
            ids = {"-".join(["help", *path]).replace(":", "-"): path for path in paths}
            self._ask({i: [*flag, *p] if flag == ["help"] else [*p, *flag] for i, p in ids.items()})
            for case_id, path in ids.items():
                said = _text(self._replies[case_id]) if case_id in self.cases else ""
                if said == text or not re.search(r"(?i)\b(usage|options|flags)\b", said):
                    self.cases.pop(case_id, None)
                elif len(path) < _DEEPEST:
                    yield from ([*path, name] for name in subcommands_in(said, path[-1]))

        waiting = sorted((p for p in waiting if p != ["help"]), key=lambda p: p[0] not in _HARMLESS)
        asked, known = 0, len(self.cases)
        while batch := waiting[: min(MOST_SUBCOMMANDS - asked, len(waiting) if asked else 1)]:
            waiting = [*waiting[len(batch) :], *(path for path in ask(batch) if path[-1] != "help")]
            asked += len(batch)
            if len(self.cases) == known:
                self.notes.append(
                    f"`{batch[0][0]}` gave no help of its own, so no other was asked."
                )
                return
        if waiting:
            self.notes.append(
                f"{asked} subcommands were asked for help, and {len(waiting)} were not."
            )


def _text(reply: Reply) -> str:
    return "\n".join(reply.texts.values())


def subcommands_in(text: str, parent: str) -> list[str]:
    """Under a heading such as `Commands:`, or in argparse's `{a,b} ...`."""
    names = [n for found in re.findall(r"\{([\w,:-]+)\}\s+\.\.\.", text) for n in found.split(",")]
    is_inside, indent = False, None
    for line in text.split("\n"):
        line = re.sub(rf"^(\s+)(?:\S+ )?{re.escape(parent)} (?={_NAME})", r"\1", line)
        if _HEADING.match(line) and not line.startswith("   "):
            is_inside, indent = True, None
        elif re.match(r"[^\s│]", line):
            is_inside = False
        elif is_inside and re.fullmatch(rf"\s+({_NAME},\s*){{2,}}({_NAME})?", line):
            names += re.findall(_NAME, line)
        elif is_inside and (found := _ENTRY.match(line)) and indent in (None, found.start(1)):
            names.append(found[1])
            indent = found.start(1)
    return list(dict.fromkeys(names))


def _does_not_start(recipe: Recipe, record: Record) -> ParityError:
    ending = record.outcome.replace("_", " ")
    ending += f" with {record.exit_code}" if record.outcome == "exited" else ""
    said = (record.stderr_normalized or record.stdout_normalized).splitlines()[-15:]
    problem = (
        f"{recipe.name} does not seem to start, so nothing was written. Name a command that runs "
        f"from any folder, or write a suite by hand. With --version, it {ending}."
    )
    return ParityError("\n  ".join([problem, *(line[:200] for line in said)]))
