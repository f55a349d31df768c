"""Adopting the examples that a project already has."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from parity.base.console import status
from parity.base.display import count, listed
from parity.base.errors import ParityError
from parity.base.files import shown, write_atomic
from parity.features.adopt.recipe import Recipe
from parity.features.adopt.suite_text import suite_text
from parity.pipeline.gather import gather, own_side
from parity.pipeline.plan import RunOptions, make_plan
from parity.report.model import by_case
from parity.suite.examples import examples_in
from parity.suite.examples.names import OwnNames
from parity.suite.load import load_suite

_PAGES = ("README.md", "readme.md", "docs/**/*.md")
_TRYCMD = [
    f"{top}tests/cmd/*.{kind}" for top in ("", "crates/*/") for kind in ("toml", "trycmd", "md")
]
_MOST_ROUNDS = 3


def adopt_examples(
    recipe: Recipe, cases: Sequence[dict[str, Any]], draft: Path, root: Path
) -> Iterator[str]:
    """Enter them in the recipe, with keys for those that do not pass. Gives notes."""
    write_atomic(draft, suite_text(recipe, cases).encode())
    own = OwnNames(load_suite(draft), root)
    pages = {path.resolve(): path for glob in reversed(_PAGES) for path in sorted(root.glob(glob))}
    recipe.examples = sorted(
        p.relative_to(root).as_posix() for p in pages.values() if _runs([p], root, own)
    )
    recipe.examples += [glob for glob in _TRYCMD if _runs(list(root.glob(glob)), root, own)]
    if not recipe.examples:
        return
    status(f"Running the examples in {listed(recipe.examples)}. --no-examples leaves them")
    for _ in range(_MOST_ROUNDS):  # leaving one out can break a later one
        write_atomic(draft, suite_text(recipe, []).encode())
        plan = make_plan("init", RunOptions(suite=str(draft)))
        first, second = gather(plan, own_side(plan), times=2)
        reds = [by_case(run.baseline or ()) for run in (first, second)]
        red, always = reds[1] | reds[0], reds[0].keys() & reds[1].keys()
        for one, other in zip(first.records, second.records, strict=True):
            if findings := red.get(one.id):
                recipe.example_keys[one.id] = _left_out(
                    {f.kind for f in findings}, one.id in always
                )
                origin = plan.suite.origins[one.id]
                where = f"{shown(origin.path or draft)}:{origin.line}"
                yield f"Not adopted, at {where}: {findings[0].path} {findings[0].text[:200]}"
            elif not one.stands_aside and (
                varies := {f for f, v in one.comparable.items() if v != other.comparable.get(f)}
            ):
                keys = recipe.example_keys.setdefault(one.id, {})
                keys |= {"pin_files": False} if "files" in varies else {}
                keys |= {"comparable": []} if varies - {"files"} else {}
        ran = [case for case in plan.cases if not (case.skip or case.xfail)]
        if not any("skip" in recipe.example_keys[case] for case in red) or len(red) == len(ran):
            break
    yield f"Adopted {count(len(ran) - len(red), 'example')}."


def _left_out(kinds: set[str], is_steady: bool) -> dict[str, str]:
    """One that only prints something else still runs, because later ones may build on it."""
    if kinds == {"expectation"} and is_steady:
        return {"xfail": "it printed something else when the suite was made"}
    return {"skip": "it failed when the suite was made"}


def _runs(paths: Sequence[Path], root: Path, own: OwnNames) -> bool:
    with suppress(ParityError):
        found = [example.keys for path in paths for example in examples_in(path, root, own)]
        return any("args" in keys and "skip" not in keys for keys in found)
    return False
