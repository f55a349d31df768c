"""Recipes for a Cargo crate and a Go module, each with its build for Windows."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from parity.base.files import read_text
from parity.base.tomlkeys import read_toml
from parity.features.adopt.recipe import Recipe, inside
from parity.targets.tools import find_executable

_RUST_FOR_WINDOWS = "x86_64-pc-windows-gnu"
_GO_OUTPUT = ".parity/build/"  # given a folder, Go adds `.exe` where it is due
_GO_MARK = b"\xff Go buildinf:"
_GO_MAIN = re.compile(rb"^package main\b", re.MULTILINE)
_NOT_GO_SOURCE = re.compile(r"[._].*|vendor|testdata|node_modules")


def cargo_recipes(root: Path) -> Iterator[Recipe]:
    if not (root / "Cargo.toml").is_file():
        return
    top = read_toml(root / "Cargo.toml", "manifest")
    members = top.get("workspace", {}).get("members", ())
    others = (path for glob in members for path in root.glob(f"{glob}/Cargo.toml"))
    for path in dict.fromkeys([root / "Cargo.toml", *sorted(others)]):
        manifest = read_toml(path, "manifest")
        names = [each["name"] for each in manifest.get("bin", ()) if "name" in each]
        if not names and "package" in manifest and (path.parent / "src/main.rs").is_file():
            names.append(manifest["package"].get("name", ""))
        names += [file.stem for file in sorted(path.parent.glob("src/bin/*.rs"))]
        yield from (_cargo(root, Path(), "debug", name) for name in dict.fromkeys(names))


def cargo_recipe(root: Path, command: list[str]) -> Recipe | None:
    """For a command that is a file which Cargo builds."""
    path = inside(root, command[0])
    folders = path.parts[-3:-1] if path and len(command) == 1 else ()
    if path is None or folders not in (("target", "debug"), ("target", "release")):
        return None
    if not (root / (crate := path.parents[2]) / "Cargo.toml").is_file():
        return None
    return _cargo(root, crate, path.parent.name, path.name.removesuffix(".exe"))


def _cargo(root: Path, crate: Path, profile: str, name: str) -> Recipe:
    build = ["cargo", "build", "--bin", name, *["--release"] * (profile == "release")]
    if crate.parts:
        build += ["--manifest-path", (crate / "Cargo.toml").as_posix()]
    if "workspace" in read_toml(root / crate / "Cargo.toml", "manifest"):
        build.append("--workspace")
    output = (crate / "target").as_posix()
    windows = {
        "entry": f"{output}/{_RUST_FOR_WINDOWS}/{profile}/{name}.exe",
        "build": [*build, "--target", _RUST_FOR_WINDOWS],
    }
    return Recipe(name, {"entry": f"{output}/{profile}/{name}", "build": build}, "rust", windows)


def go_recipes(root: Path) -> Iterator[Recipe]:
    if not (root / "go.mod").is_file():
        return
    declared = re.search(r'(?m)^module\s+"?([^\s"]+)', read_text(root / "go.mod", "manifest"))
    for folder in _go_programs(root) if declared else ():
        assert declared
        name = re.sub(r"/v\d+$", "", "/".join([declared[1], *folder.parts])).rpartition("/")[2]
        build = ["go", "build", "-o", _GO_OUTPUT, "/".join([".", *folder.parts])]
        env = {"GOOS": "windows", "GOARCH": "amd64"}
        windows = {"entry": f"{_GO_OUTPUT}{name}.exe", "build": build, "env": env}
        yield Recipe(name, {"entry": _GO_OUTPUT + name, "build": build}, "go", windows)


def _go_programs(root: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(root):
        inner[:] = sorted(
            name
            for name in inner
            if not (_NOT_GO_SOURCE.fullmatch(name) or Path(folder, name, "go.mod").exists())
        )
        sources = (
            Path(folder, name).read_bytes()
            for name in files
            if name.endswith(".go") and not name.endswith("_test.go")
        )
        if any(_GO_MAIN.search(text) and b"build ignore" not in text for text in sources):
            yield Path(folder).relative_to(root)


def go_recipe(root: Path, command: list[str]) -> Recipe | None:
    """For a command that is, or is yet to be, a build of one of the module's programs."""
    recipes = list(go_recipes(root)) if len(command) == 1 else []
    name = Path(command[0]).name.removesuffix(".exe")
    found = find_executable(command[0])
    if not recipes or (found and _GO_MARK not in Path(found).read_bytes()):
        return None
    is_the_only_one = len(recipes) == 1 and found and inside(root, found)
    return next((each for each in recipes if each.name == name or is_the_only_one), None)
