"""From a command that works here to a `[target]` and a workflow that work in any clone."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata, resources
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from parity.base import commandline, git
from parity.base.errors import ParityError
from parity.base.files import is_name
from parity.base.tomlkeys import read_toml
from parity.suite.project import Project
from parity.targets.command import command_target
from parity.targets.model import Target
from parity.targets.runtimes.native import has_python_shebang
from parity.targets.runtimes.node.manifest import is_node_script, read_manifest
from parity.targets.tools import find_executable

# Each of these finds its project from the working folder, and a case runs in a sandbox.
_LAUNCHERS = {
    r"(cargo|go|dotnet) run": "the built file, such as target/debug/NAME",
    r"(npm|pnpm|yarn) (run|start|exec)|npx(?= )": "the script, such as bin/cli.js",
    r"(uv|poetry|pdm|hatch) run": "the installed command, or `python -m MODULE`",
}
_PYTHON = re.compile(r"py(thon[\d.]*)?")
UNKNOWN_SOURCE = "git+https://EDIT-THIS-LINE.invalid/cli-smoke-parity.git"
NOXFILE = """\
import nox
from parity.sessions import register

register()  # collect, compare, golden, check and the rest; `nox --list` shows them
nox.options.sessions = ["check"]
"""
_SET_UP_NODE = (
    "- uses: actions/setup-node@v6",
    "  with:",
    "    node-version: lts/*",
    "    package-manager-cache: false",
)


@dataclass
class Recipe:
    name: str
    target: dict[str, Any]
    toolchain: str = ""  # node, rust or python, where CI needs one
    env: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def make_recipe(project: Project, line: str) -> Recipe:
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
    recipe = _cargo(root, command) or _node_script(root, command) or _plain(project, command)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", recipe.name).strip("-").lower()
    recipe.name = name if is_name(name) else "cli"
    return recipe


def _inside(root: Path, word: str) -> Path | None:
    """The word as a path from the root. A link at its end is kept: a virtual Python is one."""
    path = Path(os.path.abspath(os.path.expanduser(word)))
    path = path.parent.resolve() / path.name
    return path.relative_to(root) if path.is_relative_to(root) else None


def _cargo(root: Path, command: list[str]) -> Recipe | None:
    path = _inside(root, command[0])
    if len(command) > 1 or path is None or path.parts[-3:-1] not in (
        ("target", "debug"), ("target", "release")
    ):  # fmt: skip
        return None
    crate = path.parents[2]
    if not (root / crate / "Cargo.toml").is_file():
        return None
    name = path.name.removesuffix(".exe")
    build = ["cargo", "build", "--bin", name, *["--release"] * (path.parent.name == "release")]
    if crate.parts:
        build += ["--manifest-path", (crate / "Cargo.toml").as_posix()]
    if "workspace" in read_toml(root / crate / "Cargo.toml", "manifest"):
        build.append("--workspace")
    return Recipe(name, {"entry": path.with_name(name).as_posix(), "build": build}, "rust")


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
    module = (
        command[2] if _PYTHON.fullmatch(first) and command[1:2] == ["-m"] and command[2:] else ""
    )
    script = next((word for word in command[1:2] if "." in word and os.path.isfile(word)), first)
    recipe = Recipe(module.partition(".")[0] or Path(script).stem, {})
    package = (module or _script_module(root, first)).partition(".")[0]
    is_script = first.endswith(".py") or has_python_shebang(Path(resolved.argv[0]))
    if package or _PYTHON.fullmatch(first) or is_script:
        recipe.toolchain = "python"
    elif resolved.interpreter:
        recipe.toolchain = "node"
    for folder in ("src", ".") if package else ():
        if (root / folder / package).is_dir() or (root / folder / f"{package}.py").is_file():
            # So that the checkout's source runs, whichever copy is installed.
            recipe.env = {"PYTHONPATH": "<ROOT>/src" if folder == "src" else "<ROOT>"}
            break
    recipe.target["command"] = [
        _portable(project, word, recipe.warnings, is_program=position == 0)
        for position, word in enumerate(command)
    ]
    return recipe


def _script_module(root: Path, name: str) -> str:
    path = root / "pyproject.toml"
    document = read_toml(path, "settings file") if path.is_file() else {}
    for table in document.get("project", {}), document.get("tool", {}).get("poetry", {}):
        if isinstance(entry := table.get("scripts", {}).get(name), str):
            return entry.partition(":")[0]
    return ""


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
    if (path := _inside(root, word)) is None:
        warnings.append(f"{word} is outside the project, so CI will not have it. Edit [target]")
        return Path(os.path.abspath(os.path.expanduser(word))).as_posix()
    if git.ask(root, "check-ignore", "--", str(path)):
        warnings.append(
            f"git ignores {path.as_posix()}, so CI and the hook will not have it. Set target.build "
            "to the command that makes it"
        )
    return Path(os.path.relpath(root / path, project.cases.resolve() / "suite")).as_posix()


def own_source() -> str | None:
    """The git URL that this copy was installed from, if a CI runner could reach it."""
    try:
        recorded = metadata.distribution("cli-smoke-parity").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return None
    return git_source(json.loads(recorded or "{}"))


def git_source(origin: dict[str, object]) -> str | None:
    """From an installer's direct_url.json."""
    url, vcs = urlsplit(str(origin.get("url", ""))), origin.get("vcs_info")
    if not (isinstance(vcs, dict) and vcs.get("vcs") == "git") or url.scheme == "file":
        return None
    # A login in the URL must not be committed. SSH's `git@` is no secret.
    host = url.netloc if url.netloc.startswith("git@") else url.netloc.rpartition("@")[2]
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"git+{url.scheme}://{host}{url.path}@{vcs['commit_id']}{folder}"


def workflow_text(
    recipe: Recipe, source: str | None, prefix: str, *, installable: bool, python: str
) -> str:
    """`prefix` leads from the repository's top to the project."""
    set_up = list(_SET_UP_NODE if recipe.toolchain == "node" else ())
    if recipe.toolchain == "python" and installable:
        set_up.append("- run: python -m pip install .")
    elif "entry" not in recipe.target:  # `collect` builds an entry point itself
        set_up.append(f"# Install or build {recipe.name} here, if the runner does not have it.")
    values = {
        "SOURCE_NOTE": "Where this tool is installed from."
        if source
        else "EDIT: this tool is on no package index, so give its git URL here.",
        "SOURCE": source or UNKNOWN_SOURCE,
        "PYTHON": python,
        "SUITE": recipe.name,
        "FOLDER": json.dumps(prefix.rstrip("/") or "."),
        "ARTIFACTS": json.dumps(f"{prefix}.parity/artifacts/{recipe.name}"),
        "SET_UP": "".join(f"\n      {line}" for line in set_up),
    }
    template = resources.files(__package__).joinpath("workflow.yml").read_text(encoding="utf-8")
    return re.sub(r"%([A-Z_]+)%", lambda found: values[found[1]], template)


def python_for(requires: str, warnings: list[str]) -> str:
    """The version that runs `init`, unless the project's `requires-python` rules it out."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    own = f"3.{sys.version_info.minor}"
    with suppress(InvalidSpecifier):
        for version in own, *(f"3.{minor}" for minor in range(11, sys.version_info.minor + 5)):
            if any(f"{version}.{patch}" in SpecifierSet(requires) for patch in (0, 99)):
                return version
    warnings.append(
        f"the project needs Python {requires} and this tool 3.11 or later, so give each its own in "
        "the workflow"
    )
    return own
