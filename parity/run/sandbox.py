"""What a case is given: its private folders, its environment, and one digest of all that."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from parity.base.files import remove_tree
from parity.model.case import NO_FIXTURE, SANDBOX_FOLDERS, Case, fill
from parity.process.launch import MARKER
from parity.run.secrets import Secrets
from parity.suite.model import Suite
from parity.targets.model import Target

# Git keeps no empty folder and editors leave litter, so these are no part of a fixture.
_NOT_FIXTURE = (".gitkeep", ".DS_Store", "Thumbs.db")
# What a program needs in order to start. Colour, width, locale and time zone are left out.
_ALLOWED = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_ALLOWED_ON_WINDOWS = (
    "PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "OS",
    "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS", "PROGRAMDATA", "PROGRAMFILES",
    "PROGRAMFILES(X86)",
)  # fmt: skip
_PRIVATE = {
    MARKER: "<SANDBOX>",
    "HOME": "<HOME>",
    "XDG_CONFIG_HOME": "<CONFIG>",
    "XDG_CACHE_HOME": "<CACHE>",
    "XDG_DATA_HOME": "<DATA>",
    "TMPDIR": "<TEMP>",
    "TEMP": "<TEMP>",
    "TMP": "<TEMP>",
}
_PRIVATE_ON_WINDOWS = {"USERPROFILE": "<HOME>", "APPDATA": "<CONFIG>", "LOCALAPPDATA": "<CACHE>"}
# These only say which cases run and how a result is read. Any other key is an input.
_READING_KEYS = (
    "id", "exit_code", "expect", "comparable", "shape_parity", "json", "projection", "timeout",
    "groups", "platforms", "formats", "per_format", "golden", "live", "stable", "new_only", "sweep",
    "chain",
)  # fmt: skip
_NOT_INPUTS = {key: getattr(Case(""), key) for key in _READING_KEYS}


class Sandbox:
    def __init__(self, root: str) -> None:
        self.root = root
        self.folders = {key: root + os.sep + name for key, name in SANDBOX_FOLDERS.items()}
        os.mkdir(root)
        for folder in self.folders.values():
            os.mkdir(folder)

    def copy_fixture(self, fixture: Path) -> None:
        """`@home`, `@config`, `@cache`, `@data` and `@temp` fill those folders; the rest, work."""
        special = {f"@{SANDBOX_FOLDERS[key]}": folder for key, folder in self.folders.items()}
        work = self.folders["<TMPDIR>"]
        _copy(fixture, work, skip_at_top=tuple(special))
        for name, folder in special.items():
            if (fixture / name).is_dir():
                _copy(fixture / name, folder)

    def link_from_real_home(self, name: str) -> None:
        link = Path(self.folders["<HOME>"], name)
        link.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):  # Windows may not allow links, or a fixture came first
            link.symlink_to(Path.home() / name, target_is_directory=True)

    def copy_sandbox(self, other: "Sandbox") -> None:
        shutil.copytree(other.root, self.root, symlinks=True, dirs_exist_ok=True)

    def locate(self, path: str, outside: Mapping[str, str] | None = None) -> Path:
        """Where `a/b` or `<HOME>/a` is. `outside` names further placeholders."""
        head, _, rest = path.partition("/")
        known = {"<SANDBOX>": self.root, **self.folders, **(outside or {})}
        return Path(known[head], rest) if head in known else Path(self.folders["<TMPDIR>"], path)

    def write(self, path: str, text: str) -> None:
        file = self.locate(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())

    def files_left(self, max_bytes: int) -> dict[str, bytes]:
        """The working folder's content. A name that ends in a slash is an empty folder."""
        found: dict[str, bytes] = {}
        for name, path in _walk(Path(self.folders["<TMPDIR>"])):
            if path.is_symlink():
                found[name] = b"-> " + os.fsencode(os.readlink(path))
            elif path.is_dir():
                if not any(path.iterdir()):
                    found[name + "/"] = b""
            elif not path.is_file():
                found[name] = b"(neither a file nor a folder)"
            elif (max_bytes := max_bytes - path.stat().st_size) < 0:
                raise OSError(0, "together they are larger than limits.stream_bytes")
            else:
                found[name] = path.read_bytes()
        return found

    def remove(self) -> None:
        try:
            for folder in (*self.folders.values(), self.root):
                os.rmdir(folder)  # most cases leave nothing, and this is many times faster
        except OSError:
            remove_tree(self.root)


def _copy(source: Path, destination: str, skip_at_top: tuple[str, ...] = ()) -> None:
    def ignore(folder: str, names: list[str]) -> list[str]:
        skipped = _NOT_FIXTURE + (skip_at_top if Path(folder) == source else ())
        return [name for name in names if name in skipped]

    shutil.copytree(source, destination, symlinks=True, ignore=ignore, dirs_exist_ok=True)
    os.chmod(destination, 0o755)  # copytree hands on the mode of a read-only install


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        yield prefix + path.name, path
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, f"{prefix}{path.name}/")


def fixture_digest(fixture: Path) -> str:
    """`A-B`, where A ignores line endings and B does not, so compare can tell which differs."""
    folded, exact = hashlib.sha256(), hashlib.sha256()
    for name, path in _walk(fixture):
        if path.is_file() and path.name not in _NOT_FIXTURE:
            data = os.fsencode(name) + b"\0" + path.read_bytes() + b"\0"
            folded.update(data.replace(b"\r\n", b"\n"))
            exact.update(data)
    return f"{folded.hexdigest()[:16]}-{exact.hexdigest()[:16]}"


class Environments:
    def __init__(self, caller: Mapping[str, str], target: Target, *, windows: bool) -> None:
        self._windows = windows
        self._caller = self._folded(caller)
        allowed = _ALLOWED_ON_WINDOWS if windows else _ALLOWED
        self._base = {name: self._caller[name] for name in allowed if name in self._caller}
        self._base |= self._folded(target.env)
        folders = [*target.path_first, self._base.get("PATH", "")]
        self._base["PATH"] = (";" if windows else ":").join(filter(None, folders))
        self._private = _PRIVATE | (_PRIVATE_ON_WINDOWS if windows else {})

    def _folded(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Names match without case on Windows."""
        return {(name.upper() if self._windows else name): v for name, v in variables.items()}

    def of(self, case: Case, values: Mapping[str, str]) -> dict[str, str]:
        """`values` has what each placeholder stands for."""
        passed = self._folded(dict.fromkeys((*case.pass_env, *case.secret_env), ""))
        return (
            self._base
            | {name: values[placeholder] for name, placeholder in self._private.items()}
            | {name: self._caller[name] for name in passed if name in self._caller}
            | self._folded({name: fill(value, values) for name, value in case.env.items()})
        )


class Inputs(NamedTuple):
    digest: str
    fixture_digest: str | None


def inputs_of(suite: Suite, cases: Sequence[Case]) -> dict[str, Inputs]:
    """By case. A step of a chain also has the steps before it as its set-up."""
    mask = Secrets.of(suite).in_json  # a digest of a weak secret would give it away
    fixtures = {name: _fixture(suite, name) for name in {case.fixture for case in cases}}
    chains: dict[str, str] = {}
    found = {}
    for case in cases:
        files, recipe = fixtures[case.fixture]
        given = [to_builtins(replace(case, **_NOT_INPUTS)), recipe, chains.get(case.chain)]
        text = json.dumps([mask(given), files], sort_keys=True)
        found[case.id] = Inputs(hashlib.sha256(text.encode()).hexdigest()[:32], files)
        if case.chain:
            chains[case.chain] = found[case.id].digest
    return found


def _fixture(suite: Suite, name: str) -> tuple[str | None, Any]:
    """The digest of its files, and the commands that build on them."""
    folder, built = suite.fixture_folder(name), suite.file.fixtures.get(name)
    files = fixture_digest(folder) if name not in NO_FIXTURE and folder.is_dir() else None
    return files, built and to_builtins(replace(suite.bare_case, before=built.build, **_NOT_INPUTS))
