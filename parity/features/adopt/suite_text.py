"""A new suite as TOML."""

from collections.abc import Sequence
from typing import Any

from parity.base.tomlkeys import toml_value
from parity.features.adopt.recipe import Recipe
from parity.suite.schema import SCHEMA_FILE

_CROSS_BUILD = """\
# For `cross`, say how to build a compiled program for Windows:
# [target.windows]
# build = ["x86_64-w64-mingw32-gcc", "-static", "-o", ".parity/build/tool.exe", "tool.c"]
# entry = ".parity/build/tool.exe\""""


def suite_text(recipe: Recipe, cases: Sequence[dict[str, Any]]) -> str:
    target = dict(recipe.target)
    for case in cases:
        if case["id"] == "version" and case["args"] != ["--version"]:
            target["version_args"] = case["args"]
    tables = [
        f"#:schema ../{SCHEMA_FILE}",
        f"# Started from what {recipe.name} printed. Add a [[case]] for each command that matters.",
        "strict = true" + f"\nexamples = {toml_value(recipe.examples)}" * bool(recipe.examples),
        _table("[target]", target),
        *([_table("[target.windows]", recipe.windows)] if recipe.windows else []),
        *([] if recipe.toolchain else [_CROSS_BUILD]),
        "# To compare failures by a code and not by their wording, say where the code is:\n"
        "# [errors]\n# pattern = '^error\\[(\\w+)\\]'",
    ]
    if recipe.toolchain == "python":
        comment = "# Python ends its lines with CRLF on Windows.\n[shape]"
        tables.append(_table(comment, {"native_newlines": True}))
    if recipe.env:
        comment = "# The checkout's source runs, whichever copy is installed.\n[defaults.env]"
        tables.append(_table(comment, recipe.env))
    tables += [_table(f'[example."{name}"]', keys) for name, keys in recipe.example_keys.items()]
    return "\n\n".join([*tables, *(_table("[[case]]", case) for case in cases)]) + "\n"


def _table(header: str, keys: dict[str, Any]) -> str:
    return "\n".join([header, *(f"{key} = {toml_value(value)}" for key, value in keys.items())])
