"""Asking a CLI the questions that nearly every CLI can answer."""

from pathlib import Path
from typing import Any

from parity.base.errors import ParityError
from parity.base.files import write_atomic
from parity.features.adopt.recipe import Recipe
from parity.features.adopt.starter import PROBES, Reply, starter_case, suite_text
from parity.model.artifact import Record
from parity.pipeline.gather import gather
from parity.pipeline.plan import RunOptions, make_plan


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
        for reply in map(Reply, first.cases, second.cases):
            if case := starter_case(reply.first.id, reply, version):
                cases[reply.first.id] = case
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
