"""A copy of a checkout to install from, because a build writes into the folder that it builds."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from parity.base import git
from parity.base.cache import digest
from parity.base.files import remove_tree, write_atomic
from parity.base.trees import NEVER_SOURCE, content_of, top_of
from parity.targets.runtimes.python.manifest import PythonProject

Stamps = dict[str, str]  # by name
# What an install reads once, and so does not follow an edit.
_BUILT_FROM = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|MANIFEST\.in|\w*build\w*\.py|VERSION\S*|CMakeLists\.txt"
    r"|meson\.build|Cargo\.(toml|lock)|uv\.lock|requirements[^/]*\.txt)$|\.(c|cc|cpp|h|hpp|pyx|pxd|rs|go|zig)$",
    re.IGNORECASE,
)
_VERSION_LINE = re.compile(
    rb"^\W*(?:__version\w*|version\w*)\b[^=\n]*=.*", re.IGNORECASE | re.MULTILINE
)
_FROM_HISTORY = re.compile(r"scm|\bvcs\b|versioneer|dynamic.versioning|versioningit|\bpbr\b")
_OF_ANOTHER_BUILD = re.compile(r"\.(so|pyd|pyc|dylib)$|\.egg-info/")


def copied_folder(manifest: PythonProject) -> Path:
    """The project's own, or its whole repository if it reaches outside itself."""
    reaches_out = re.search(r"""["'/]\.\.["'/]|\bworkspace\b""", "".join(manifest.texts.values()))
    return (top_of(manifest.folder) if reaches_out else None) or manifest.folder


def stamps_of(top: Path) -> Stamps:
    """Its files, with those that git ignores only where they are inside a package."""
    listed, others = _listed(top, "--cached", "--others"), os.listdir(top)
    if listed:
        ignored = _listed(top, "--others", "--ignored", "--directory")
        others = [name for name in ignored if _is_in_a_package(top, name)]
    kept = [name for name in _files(top, others) if not _OF_ANOTHER_BUILD.search(name)]
    stamps = {}
    # Suites are no part of a build, and setuptools would take their folder for a package.
    suites = ("cases/",) * any(top.glob("cases/*/*.toml"))
    for name in sorted({*_files(top, listed), *kept}):
        with suppress(OSError):
            if not name.startswith(suites) and os.path.isfile(path := os.path.join(top, name)):
                status = os.stat(path)
                stamps[name] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return stamps


def _listed(top: Path, *flags: str) -> list[str]:
    listed = git.ask(top, "ls-files", "-z", "--exclude-standard", *flags) or ""
    return [name.rstrip("/") for name in listed.split("\0") if name]


def _is_in_a_package(top: Path, name: str) -> bool:
    return any((top / above / "__init__.py").exists() for above in Path(name).parents)


def _files(top: Path, names: Sequence[str], depth: int = 0) -> Iterator[str]:
    environments = tuple(n.removesuffix("pyvenv.cfg") for n in names if n.endswith("/pyvenv.cfg"))
    for name in names:
        path = top / name
        if NEVER_SOURCE.isdisjoint(name.split("/")) and not name.startswith(environments):
            if not path.is_dir():
                yield name
            elif depth + path.is_symlink() < 2:  # links may lead in a circle
                inside = [f"{name}/{each}" for each in os.listdir(path)]
                yield from _files(top, inside, depth + path.is_symlink())


def install_digest(top: Path, stamps: Stamps, manifest: PythonProject) -> str:
    """Of all that needs a new install when it changes. An edit to a module is not that."""
    built_from = [(name, content_of(top / name)) for name in stamps if _BUILT_FROM.search(name)]
    modules = [name for name in stamps if name.endswith(".py")]
    prefix = "".join(f"{part}/" for part in manifest.folder.relative_to(top).parts)
    tops = {name.removeprefix(prefix).removeprefix("src/").partition("/")[0] for name in modules}
    versions: list[object] = []
    if "version" not in manifest.project:
        versions += [
            found for n in modules if (found := _VERSION_LINE.findall((top / n).read_bytes()))
        ]
        if _FROM_HISTORY.search("".join(manifest.texts.values())):
            versions.append(git.ask(top, "describe", "--tags", "--always", "--long"))
    return digest(built_from, sorted(tops), versions)


def refresh(top: Path, stamps: Stamps, copy: Path) -> list[Path]:
    """Bring the copy up to date, and give the files that changed. What a build added stays."""
    index = copy.with_suffix(".json")
    earlier: Stamps = json.loads(index.read_bytes()) if index.exists() else {}
    changed = [name for name in stamps if earlier.get(name) != stamps[name]]
    if not changed and earlier.keys() == stamps.keys():
        return []
    write_atomic(index, json.dumps(earlier | dict.fromkeys(changed, "")).encode())
    for path in (
        copy / name for name in (*(earlier.keys() - stamps.keys()), *changed) if name in earlier
    ):
        remove_tree(path)
        # Bytecode is trusted by its source's size and second, which an edit can leave alike.
        if path.suffix == ".py":
            remove_tree(path.parent / "__pycache__")
        with suppress(OSError):
            os.removedirs(path.parent)  # an empty folder would still be a namespace package
    for name in changed:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(top / name, copy / name)
    write_atomic(index, json.dumps(stamps).encode())
    return [copy / name for name in changed]
