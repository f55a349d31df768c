"""From a command, a package or the project's manifest to a `[target]` that works in any clone."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from parity.base import commandline, git
from parity.base.errors import ParityError
from parity.base.files import is_name
from parity.features.adopt.compiled import cargo_recipe, cargo_recipes, go_recipe, go_recipes
from parity.features.adopt.recipe import Recipe, inside
from parity.suite.project import Project
from parity.targets.command import command_target
from parity.targets.model import Target
from parity.targets.runtimes.node.manifest import is_node_script, read_manifest
from parity.targets.runtimes.python.manifest import INTERPRETER, PythonProject, subject_of
from parity.targets.tools import find_executable

# Each of these finds its project from the working folder, and a case runs in a sandbox.
_LAUNCHERS = {
    r"(cargo|go|dotnet) run": "the built file, such as target/debug/NAME",
    r"(npm|pnpm|yarn) (run|start|exec)|npx(?= )": "the script, such as bin/cli.js",
    r"(uv|poetry|pdm|hatch) run": "the installed command, or `python -m MODULE`",
}


def make_recipe(
    project: Project, line: str | None, package: str | None, name: str | None
) -> Recipe:
    if line is not None and package is not None:
        raise ParityError("--cli-command and --package each name a target. Pass one of them.")
    if package is not None:
        recipe = _of_package(package)
    else:
        recipe = _of_manifest(project, name) if line is None else _of_command(project, line)
    tidy = re.sub(r"[^A-Za-z0-9_-]+", "-", recipe.name).strip("-").lower()
    recipe.name = name or (tidy if is_name(tidy) else "cli")
    return recipe


def _of_package(package: str) -> Recipe:
    kind, _, spec = package.rpartition("pypi:")
    name = re.split(r"(?<=.)[@=<>~!\[ ]|-\d", spec)[0].rpartition("/")[2]
    return Recipe(name, {"package": package}, "node" if kind or spec == package else "python")


def _of_manifest(project: Project, wanted: str | None) -> Recipe:
    root = project.root.resolve()
    found = {recipe.name: recipe for recipe in reversed(list(_declared(root)))}
    if len({repr(recipe.target) for recipe in found.values()}) == 1:
        return found.popitem()[1]
    if recipe := found.get(wanted or root.name):
        return recipe
    if found:
        raise ParityError(
            f"this project has several commands: {', '.join(sorted(found))}. Pick one with --name."
        )
    raise ParityError(
        "no package.json, pyproject.toml, Cargo.toml or go.mod here declares a command. Pass "
        "--cli-command, the command that starts your CLI, or --package."
    )


def _declared(root: Path) -> Iterator[Recipe]:
    for name, path in manifest.bins.items() if (manifest := read_manifest(root)) else ():
        if entry := inside(root, str(path)):
            yield Recipe(name, {"entry": entry.as_posix()}, "node")
    yield from (
        Recipe(name, {"command": [name]}, "python") for name in PythonProject.of(root).scripts
    )
    yield from cargo_recipes(root)
    yield from go_recipes(root)


def _of_command(project: Project, line: str) -> Recipe:
    command = [os.path.abspath(line)] if os.path.isfile(line) else commandline.split(line)
    if not command or not command[0]:
        raise ParityError(f"--cli-command {line!r} names no command.")
    for launcher, instead in _LAUNCHERS.items():
        if found := re.match(rf"({launcher})( |$)", " ".join(command)):
            raise ParityError(
                f"`{found[1]}` needs the project's folder, and cases run in a sandbox. Give "
                f"--cli-command {instead}."
            )
    root = project.root.resolve()
    kinds = cargo_recipe, _node_script, _python_project, go_recipe
    return next(filter(None, (kind(root, command) for kind in kinds)), None) or _plain(
        project, command
    )


def _python_project(root: Path, command: list[str]) -> Recipe | None:
    """Its own command or module gets a private environment, wherever the user has installed it."""
    manifest, name = PythonProject.of(root), Path(command[0]).name.removesuffix(".exe")
    found = find_executable(command[0])
    is_a_wrapper = found and inside(root, found) and not git.ask(root, "check-ignore", "--", found)
    if name in manifest.scripts and not is_a_wrapper:
        return Recipe(name, {"command": [name, *command[1:]]}, "python")
    module = subject_of(command[1:]).module if INTERPRETER.fullmatch(name) else ""
    if manifest.home_of(module) and (manifest.is_installable or manifest.dependencies):
        return Recipe(module.partition(".")[0], {"command": ["python", *command[1:]]}, "python")
    return None


def _node_script(root: Path, command: list[str]) -> Recipe | None:
    """An entry point gets its project's Node, dependencies and build."""
    script, *rest = command[1:] if command[0] == "node" and len(command) > 1 else command
    file = Path(find_executable(script) or script).resolve()
    manifest = read_manifest(root)
    if rest or not manifest or not (file.is_file() and file.is_relative_to(root)):
        return None
    if "node_modules" in file.relative_to(root).parts or not is_node_script(file):
        return None
    names = [name for name, path in manifest.bins.items() if path.resolve() == file]
    name = next(iter(names), manifest.text("name").rpartition("/")[2] or file.stem)
    return Recipe(name, {"entry": file.relative_to(root).as_posix()}, "node")


def _plain(project: Project, command: list[str]) -> Recipe:
    root = project.root.resolve()
    resolved = command_target(Target("command", tuple(command), root), Path.cwd())
    first = Path(command[0]).name.removesuffix(".exe")
    package = subject_of(command[1:]).module.partition(".")[0] * bool(INTERPRETER.fullmatch(first))
    script = next((word for word in command[1:2] if "." in word and os.path.isfile(word)), first)
    recipe = Recipe(package or Path(script).stem, {}, provides_itself=False)
    recipe.toolchain = "" if resolved.runtime == "native" else resolved.runtime
    if home := PythonProject.of(root).home_of(package):
        # So that the checkout's source runs, whichever copy is installed.
        recipe.env = {"PYTHONPATH": "<ROOT>" if home == root else "<ROOT>/src"}
    recipe.target["command"] = [
        _portable(project, word, recipe.warnings, is_program=position == 0)
        for position, word in enumerate(command)
    ]
    return recipe


def _portable(project: Project, word: str, warnings: list[str], *, is_program: bool) -> str:
    """A name on PATH, or a path from the suite's folder."""
    if is_program:
        found = find_executable(word)
        if found and not os.path.dirname(word) and os.path.isabs(found):
            return word
        name = Path(word).name.removesuffix(".exe")
        on_path = find_executable(name)
        if found and on_path and os.path.isabs(on_path) and os.path.abspath(found) == on_path:
            return name
    elif not (re.search(r"[./\\]", word) and os.path.isfile(word)):
        return word
    root = project.root.resolve()
    if (path := inside(root, word)) is None:
        warnings.append(f"{word} is outside the project, so CI will not have it. Edit [target]")
        return Path(os.path.abspath(os.path.expanduser(word))).as_posix()
    if git.ask(root, "check-ignore", "--", str(path)):
        warnings.append(
            f"git ignores {path.as_posix()}, so CI and the hook will not have it. Set target.build "
            "to the command that makes it"
        )
    return Path(os.path.relpath(root / path, project.cases.resolve() / "suite")).as_posix()
