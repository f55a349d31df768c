"""Asking a CLI the questions that nearly every CLI can answer."""

from pathlib import Path
from typing import Any

from parity.adopt.recipe import Recipe
from parity.adopt.starter import PROBES, Answer, starter_case, suite_text
from parity.artifact.model import Record
from parity.errors import ParityError
from parity.files import write_atomic
from parity.flows.gather import gather
from parity.flows.plan import make_plan
from parity.options import RunOptions


def probe(recipe: Recipe, draft: Path) -> list[dict[str, Any]]:
    """The starter cases. `draft` is a scratch suite file, so each probe runs as a case would."""
    cases: dict[str, dict[str, Any]] = {}
    heard: list[Record] = []
    for attempt in range(max(map(len, PROBES.values()))):
        questions = [
            {"id": case_id, "args": [spellings[attempt]], "shape_parity": True}
            for case_id, spellings in PROBES.items()
            if case_id not in cases and attempt < len(spellings)
        ]
        if not questions:
            break
        write_atomic(draft, suite_text(recipe, questions).encode())
        (first, second), _ = gather(make_plan("init", RunOptions(suite=str(draft))), times=2)
        heard += first.cases
        version = first.target.version if first.target else None
        for answer in map(Answer, first.cases, second.cases):
            if case := starter_case(answer.first.id, answer, version):
                cases[answer.first.id] = case
        if all(record.outcome != "exited" for record in first.cases):
            break
    # A CLI that cannot even start fails every probe alike, and that must not become its contract.
    if not cases.keys() & {"version", "help"}:
        raise _no_answer(recipe, heard[0])
    return [cases[case_id] for case_id in PROBES if case_id in cases]


def _no_answer(recipe: Recipe, record: Record) -> ParityError:
    ending = record.outcome.replace("_", " ")
    ending += f" with {record.exit_code}" if record.outcome == "exited" else ""
    said = (record.stderr_normalized or record.stdout_normalized).splitlines()[-15:]
    problem = (
        f"{recipe.name} gave neither a version nor help, so nothing was written. Name a command "
        f"that runs from any folder, or write a suite by hand. With --version, it {ending}."
    )
    return ParityError("\n  ".join([problem, *(line[:200] for line in said)]))
