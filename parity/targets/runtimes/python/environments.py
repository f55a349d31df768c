"""Private environments in the cache: of a published package, or of a checkout."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import msgspec

from parity.base.cache import cache_root, claim, digest, filled, is_filled, locked
from parity.base.clones import lend_history
from parity.base.console import status
from parity.base.errors import ParityError
from parity.base.files import remove_tree, write_atomic
from parity.base.trees import content_of, top_of
from parity.suite.model import TargetSpec
from parity.targets.conda import conda_python
from parity.targets.runtimes.python import source_copy
from parity.targets.runtimes.python.manifest import PythonProject
from parity.targets.tools import ToolError, find_executable, run_tool

_NOTE = "parity.json"
_OWN_MINOR = f"3.{sys.version_info.minor}"
_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


class Environment(msgspec.Struct):
    """What is noted in its folder, once it is whole."""

    folder: str
    recipe: str = ""
    wanted: list[str] = []  # requirements
    main: str = ""  # the CLI's own distribution
    version: str = ""
    package: str = ""  # the folder of its code, from site-packages
    commands: list[str] = []
    paths: list[str] = []  # further folders to import from
    copy: str = ""  # of the project's folder

    @classmethod
    def holding(cls, program: Path) -> "Environment | None":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((program.parent.parent / _NOTE).read_bytes(), type=cls)
        return None

    @property
    def scripts(self) -> Path:
        return Path(self.folder, "venv", _SCRIPTS)

    @property
    def python(self) -> Path:
        return self.scripts / ("python.exe" if sys.platform == "win32" else "python")

    @property
    def site(self) -> Path:
        venv = self.scripts.parent
        return next(venv.glob("lib/*/site-packages"), venv / "Lib/site-packages")


def uv(args: Sequence[str | Path], folder: Path) -> str:
    from uv import find_uv_bin

    quiet = {"UV_PYTHON_DOWNLOADS": "never", "NO_COLOR": "1", "UV_NO_WRAP": "1"}
    return run_tool([find_uv_bin(), *map(str, args)], folder, env=quiet, announce=False)


def minor_for(spec: TargetSpec, requires: str = "") -> str:
    """The suite's; else this interpreter's or the nearest that the project allows."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    own = sys.version_info.minor
    nearest = (f"3.{minor}" for minor in (*range(own, own + 6), *range(own - 1, 7, -1)))
    with suppress(InvalidSpecifier):
        allowed = SpecifierSet(requires)
        fitting = (m for m in nearest if f"{m}.0" in allowed or f"{m}.99" in allowed)
        return spec.python or next(fitting, _OWN_MINOR)
    return spec.python or _OWN_MINOR


def _interpreter(minor: str) -> str:
    if minor == _OWN_MINOR:
        return sys.executable
    with suppress(ToolError):  # a version manager may have the name and not the version
        query = [f"python{minor}", "-Ic", "import sys; print(sys.executable)"]
        return run_tool(query, Path.cwd(), announce=False).strip()
    prefix = conda_python(minor)
    return str(prefix / ("python.exe" if sys.platform == "win32" else "bin/python"))


def of_package(package: str, spec: TargetSpec) -> Environment:
    """A range or a file is looked at anew each time."""
    minor = minor_for(spec)
    wanted, identity = _pinned(package, minor)
    folder = cache_root() / "environments" / digest(identity, spec.with_, minor)

    def install(_: Path) -> None:
        status(f"Installing {wanted} for Python {minor}")
        made = Environment(str(folder), wanted=[wanted, *spec.with_])
        _install(made, minor, ["--", *made.wanted], folder, re.split(r"[^\w.-]", wanted)[0])

    found = Environment.holding(Environment(str(folder)).python)
    if is_filled(folder) and not (found and found.python.exists()):
        remove_tree(folder)  # its interpreter has been removed
    found = Environment.holding(Environment(str(filled(folder, install))).python)
    assert found is not None
    return found


def _pinned(package: str, minor: str) -> tuple[str, str]:
    """What to install, and a name for its content."""
    from packaging.requirements import InvalidRequirement, Requirement

    if (file := Path(package).absolute()).is_file():
        return f"{re.split(r'-[0-9]', file.name)[0]} @ {file.as_uri()}", content_of(file)
    try:
        wanted = Requirement(package)
    except InvalidRequirement:
        raise ParityError(f"pypi:{package} is not a release, such as pypi:NAME==1.2.3.") from None
    if not any(s.operator == "==" and "*" not in s.version for s in wanted.specifier):
        write_atomic(
            listed := cache_root() / "environments" / f"{digest(package)}.in", package.encode()
        )
        flags = "--no-deps", "--no-header", "--no-annotate", "--no-strip-extras", "--quiet"
        package = uv(
            ["pip", "compile", *flags, "--python-version", minor, listed], listed.parent
        ).strip()
    return package, package


def of_source(manifest: PythonProject, spec: TargetSpec, module: str = "") -> Environment:
    """With the project installed so that an edit to a module needs no new install."""
    minor, home = minor_for(spec, manifest.requires_python), manifest.home_of(module)
    top = source_copy.copied_folder(manifest)
    stamps = source_copy.stamps_of(top) if manifest.is_installable else {}
    wanted = spec.with_ if stamps else [*manifest.dependencies, *spec.with_]
    folder = (
        cache_root()
        / "environments"
        / digest(str(manifest.folder), spec.with_, minor, bool(stamps) or wanted, home)
    )
    recipe = source_copy.install_digest(top, stamps, manifest) if stamps else ""
    copy, made = folder / "source", Environment(str(folder), recipe, wanted)
    place = copy / manifest.folder.relative_to(top) if stamps else manifest.folder
    made.copy = str(place) if stamps else ""
    made.paths = [str(place / home.relative_to(manifest.folder))] if home else []
    with locked(folder):
        found = Environment.holding(made.python)
        if is_new := not (found and found.recipe == recipe and found.python.exists()):
            status(f"Installing {manifest.folder} for Python {minor}, in a private environment")
            remove_tree(folder)
            folder.mkdir()
            claim(folder, manifest.folder)
            if stamps and top == top_of(top):
                lend_history(top, copy)  # for a version that comes from a tag
        changed = source_copy.refresh(top, stamps, copy)
        if is_new:
            own = ["--editable", ".", *_locked_versions(place, folder)] if stamps else []
            _install(
                made,
                minor,
                [*own, *(["--", *wanted] if wanted else [])],
                place if stamps else folder,
            )
        _compile(made, changed)
    return made if is_new or not found else found


def _locked_versions(project: Path, folder: Path) -> list[str]:
    if not (project / "uv.lock").is_file():
        return []
    flags = "--frozen", "--no-hashes", "--no-emit-workspace", "--no-header", "--no-annotate"
    pins = [
        line for line in uv(["export", *flags], project).splitlines() if "==" in line.split(";")[0]
    ]
    write_atomic(listed := folder / "locked.txt", "\n".join(pins).encode())
    return ["--constraints", listed.as_uri()] if pins else []


def _install(made: Environment, minor: str, args: Sequence[str], cwd: Path, name: str = "") -> None:
    venv = made.scripts.parent
    uv(["venv", "--quiet", "--no-project", "--python", _interpreter(minor), venv], venv.parent)
    try:
        if args:
            uv(
                ["pip", "install", "--quiet", "--compile-bytecode", "--python", made.python, *args],
                cwd,
            )
    except ToolError as error:
        said = "\n  ".join((error.output or str(error)).strip().splitlines()[-25:])
        raise ParityError(
            f"cannot install {name or 'the project'} for Python {minor}, which target.python "
            f"changes:\n  {said}"
        ) from None
    write_atomic(made.site / "parity.pth", path_file(made.paths))
    for found in metadata.distributions(path=[str(made.site)], name=name or None):
        origin = msgspec.json.decode(found.read_text("direct_url.json") or "{}")
        if name or (made.copy and origin.get("url") == Path(made.copy).resolve().as_uri()):
            _describe(made, found)
    write_atomic(venv / _NOTE, msgspec.json.encode(made))


def _describe(made: Environment, main: metadata.Distribution) -> None:
    made.main, made.version = main.name, main.version
    files = main.files or []
    in_scripts = (f.name for f in files if f.parts[0] == ".." and f.parent.name == _SCRIPTS)
    made.commands = sorted({name.removesuffix(".exe") for name in in_scripts})
    made.package = next((f.parts[0] for f in files if f.parts[1:] == ("__init__.py",)), "")


def path_file(folders: Sequence[str]) -> bytes:
    """In ASCII, because Python reads a .pth file in the locale's encoding."""
    return "".join(f"import sys; sys.path.append({folder!a})\n" for folder in folders).encode()


def _compile(made: Environment, changed: Sequence[Path]) -> None:
    """Once, since a case writes no bytecode. Only what is imported has to compile."""
    if folders := {path.parent for path in changed if path.suffix == ".py"}:
        listed = Path(made.folder, "changed.txt")
        write_atomic(listed, "\n".join(map(str, folders)).encode(errors="replace"))
        with suppress(ToolError):
            argv = [
                str(made.python),
                "-I",
                "-X",
                "utf8",
                "-m",
                "compileall",
                "-qql",
                "-i",
                str(listed),
            ]
            run_tool(argv, listed.parent, announce=False)


def command_in(environment: Environment, name: str) -> Path | None:
    found = find_executable(name, os.fspath(environment.scripts))
    return Path(found) if found else None


def aliases(site: Path, scripts: Path) -> tuple[tuple[str, Path], ...]:
    """Each platform lays an environment out in its own way, which is not the CLI's doing."""
    return ("<SITE>", site), ("<SCRIPTS>", scripts)
