"""A suite's `examples`, read where they are and added as ordinary cases."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from parity.base.errors import ParityError, suggestion
from parity.model.case import fill_all, variable
from parity.suite.examples.example import Example
from parity.suite.examples.names import OwnNames
from parity.suite.examples.session import Session
from parity.suite.examples.trycmd import TrycmdFile, is_trycmd
from parity.suite.model import Origin, Suite
from parity.suite.variants import case_of, merge

# Of `[defaults]`. The rest say what a case runs or expects, which an example says itself.
_FOR_EACH = (
    "env", "pass_env", "secret_env", "timeout", "path", "stubs", "requires", "services", "groups",
    "pin_files", "native_paths", "platforms",
)  # fmt: skip
_FOR_THE_FIRST = ("files", "setup", "before")
_LONGEST_TITLE = 40


def examples_in(path: Path, root: Path, own: OwnNames) -> list[Example]:
    kind = TrycmdFile if is_trycmd(path, root) else Session
    return list(kind(path, root, own).examples())


def add_examples(suite: Suite, root: Path) -> None:
    own, file, taken = OwnNames(suite, root), suite.file, Counter[str]()
    values = {variable(name): value for name, value in file.vars.items()}
    for path in dict.fromkeys(_files(suite, root)):
        name, examples = _unique(_slug(path.stem), taken), examples_in(path, root, own)
        first = next((each for each in examples if "skip" not in each.keys), None)
        for example in examples:
            case_id = _unique(f"{name}.{_slug(example.title)}", taken) if example.title else name
            wanted = (*_FOR_EACH, "fixture", *(_FOR_THE_FIRST if example is first else ()))
            table: dict[str, Any] = {"pin_files": "text-changes"} if file.strict else {}
            table |= fill_all(
                {key: file.defaults[key] for key in wanted if key in file.defaults}, values
            )
            table = merge(table, example.keys) | {"id": case_id, "golden": "none"}
            for unset in table.pop("unset", ()):
                table.get("env", {}).pop(unset, None)
            table |= {"chain": f"page-{name}"} if example.title else {}
            if example.fixture:
                table["fixture"] = f"of-{name}"
                suite.example_fixtures[table["fixture"]] = example.fixture
            table = merge(table, fill_all(file.example.get(case_id, {}), values))
            suite.cases.append(case_of(table, f"{suite.path}: the example {case_id!r}"))
            suite.origins[case_id] = Origin(case_id, example.line, path)
            suite.shown[case_id] = example.spots
    if not suite.shown:
        raise ParityError(f"{suite.path}: its examples hold no command that starts with `$ `.")
    for case_id in file.example.keys() - suite.shown.keys():
        raise ParityError(
            f"{suite.path}: there is no example {case_id!r}. {suggestion(case_id, suite.shown)}"
        )


def _files(suite: Suite, root: Path) -> Iterator[Path]:
    for glob in suite.file.examples:
        if not glob or Path(glob).is_absolute() or not (found := sorted(root.glob(glob))):
            raise ParityError(f"{suite.path}: examples: {glob!r} matches no file under {root}.")
        yield from filter(Path.is_file, found)


def _slug(text: str) -> str:
    """From the command and not from its line, so that it stays when the page is edited."""
    return "-".join(re.findall("[A-Za-z0-9]+", text))[:_LONGEST_TITLE].strip("-") or "example"


def _unique(name: str, taken: Counter[str]) -> str:
    taken[name.lower()] += 1
    return name if taken[name.lower()] == 1 else f"{name}_{taken[name.lower()]}"
