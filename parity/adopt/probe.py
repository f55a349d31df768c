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
from parity.visible import quote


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
        said = heard[0].stderr_normalized or heard[0].stdout_normalized
        ending = f"exited with {heard[0].exit_code}" if heard[0].outcome == "exited" else heard[0].outcome.replace("_", " ")
        raise ParityError(
            f"{recipe.name} gave neither a version nor help, so nothing was written. In a sandbox, "
            f"with --version, it {ending} and printed {quote(said[-120:])}. Name a command that "
            "runs from any folder, or write a suite by hand."
        )
    return [cases[case_id] for case_id in PROBES if case_id in cases]
