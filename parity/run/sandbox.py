"""What a case is given: its private folders, its environment, and one digest of all that."""

import hashlib
import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from parity.base.files import is_real_folder
from parity.base.secrets import MASK, SECRETS
from parity.model.case import NO_FIXTURE, SANDBOX_FOLDERS, Case, fill
from parity.process.launch import MARKER
from parity.suite.model import Suite
from parity.targets.model import CODE_PATHS, Target

# Git keeps no empty folder and editors leave litter, so these are no part of a fixture.
_NOT_FIXTURE = (".gitkeep", ".DS_Store", "Thumbs.db")
# What a program needs in order to start. Colour, width, locale and time zone are left out.
_ALLOWED = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_ALLOWED_ON_WINDOWS = (
    "PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "OS",
    "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS", "PROGRAMDATA", "PROGRAMFILES",
    "PROGRAMFILES(X86)", "USERNAME",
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
# Windows finds these from the home, and not by their variables.
APP_DATA = {"<CONFIG>": "Roaming", "<CACHE>": "Local"}
_PRIVATE_ON_WINDOWS = {"USERPROFILE": "<HOME>", "APPDATA": "<CONFIG>", "LOCALAPPDATA": "<CACHE>"}
# These only say which cases run and how a result is read. Any other key is an input.
_READING_KEYS = (
    "id", "exit_code", "expect", "comparable", "shape_parity", "json", "projection", "timeout",
    "groups", "platforms", "formats", "per_format", "golden", "live", "stable", "new_only", "sweep",
    "chain",
)  # fmt: skip
_NOT_INPUTS = {key: getattr(Case(""), key) for key in _READING_KEYS}


class Sandbox:
    def __init__(self, root: str, untouched: "Sandbox | None" = None) -> None:
        """Renaming an `untouched` one is far cheaper than removing it and making another."""
        self.root = root
        self.folders = {key: root + os.sep + name for key, name in SANDBOX_FOLDERS.items()}
        if untouched:
            os.rename(untouched.root, root)
        else:
            for folder in root, *self.folders.values():
                os.mkdir(folder)
        self._as_made: list[object] = [_stamp(root)]
        self._as_made += untouched._as_made[1:] if untouched else map(_stamp, self.folders.values())

    def is_untouched(self) -> bool:
        """Listed too, because a clock's tick can hide a change."""
        folders = self.folders.values()
        return (
            self._as_made == list(map(_stamp, (self.root, *folders)))
            and len(os.listdir(self.root)) == len(folders)
            and not any(map(os.listdir, folders))
        )

    def copy_fixture(self, fixture: Path) -> None:
        """`@home`, `@config`, `@cache`, `@data` and `@temp` fill those folders; the rest, work."""
        special = {f"@{SANDBOX_FOLDERS[key]}": folder for key, folder in self.folders.items()}
        work = self.folders["<TMPDIR>"]
        _copy(fixture, work, skip_at_top=tuple(special))
        for name, folder in special.items():
            if (fixture / name).is_dir():
                _copy(fixture / name, folder)

    def link_from_real_home(self, name: str) -> None:
        self._link(name, Path.home() / name)

    def link_app_data(self) -> None:
        for key, name in APP_DATA.items():
            self._link(f"AppData/{name}", Path(self.folders[key]))

    def unlink_app_data(self) -> None:
        for link in (Path(self.folders["<HOME>"], "AppData", name) for name in APP_DATA.values()):
            with suppress(OSError):
                if not is_real_folder(self._inside(link.parent) / link.name):
                    link.unlink()

    def _link(self, name: str, folder: Path) -> None:
        link = Path(self.folders["<HOME>"], name)
        with suppress(OSError):  # a fixture or an earlier step came first
            self._inside(link.parent).mkdir(parents=True, exist_ok=True)
            if sys.platform == "win32":
                import _winapi

                _winapi.CreateJunction(str(folder), str(link))  # a link would need a privilege
            elif folder.is_relative_to(self.root):  # relative, so that it holds in a kept sandbox
                link.symlink_to(os.path.relpath(folder, link.parent))
            else:
                link.symlink_to(folder)

    def _inside(self, path: Path) -> Path:
        """Where the path leads, unless a link takes it out of the sandbox."""
        real = Path(os.path.realpath(path))
        parent, name = os.path.split(self.root)
        if not real.is_relative_to(Path(os.path.realpath(parent), name)):
            raise OSError(0, "a link leads from there out of the sandbox")
        return real

    def copy_sandbox(self, other: "Sandbox") -> None:
        shutil.copytree(other.root, self.root, symlinks=True, dirs_exist_ok=True)

    def locate(self, path: str, outside: Mapping[str, str] | None = None) -> Path:
        """Where `a/b` or `<HOME>/a` is. `outside` names further placeholders."""
        head, _, rest = path.partition("/")
        known = {"<SANDBOX>": self.root, **self.folders, **(outside or {})}
        return Path(known[head], rest) if head in known else Path(self.folders["<TMPDIR>"], path)

    def write(self, path: str, text: str) -> None:
        file = self._inside(self.locate(path))
        file.parent.mkdir(parents=True, exist_ok=True)
        _rewrite(file, text.encode())

    def files_left(self, max_bytes: int) -> dict[str, bytes]:
        """The working folder's content. A name that ends in a slash is an empty folder."""
        found: dict[str, bytes] = {}
        for name, path in walk(self._inside(Path(self.folders["<TMPDIR>"]))):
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


def _stamp(folder: str) -> object:
    with suppress(OSError):
        status = os.lstat(folder)
        return status.st_ino, status.st_mode, status.st_mtime_ns, status.st_ctime_ns
    return None


def _rewrite(file: Path, data: bytes) -> None:
    """As a new file: the old one may be a hard link to somebody's own, or a pipe."""
    mode = None
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(file.lstat().st_mode)
        file.unlink()
    file.write_bytes(data)
    if mode is not None:
        file.chmod(mode)


def mask_folder(folder: Path) -> None:
    """Mask secrets in every file, name and link under it. Nothing that it links to is touched."""
    if not (SECRETS and is_real_folder(folder)):
        return
    folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
    for path in list(folder.iterdir()):
        if path.is_symlink():
            if (masked := _masked_name(leads_to := os.readlink(path))) != leads_to:
                path.unlink()
                path.symlink_to(masked)
        elif path.is_dir():
            mask_folder(path)
        elif path.is_file() and (data := SECRETS.in_bytes(held := path.read_bytes())) != held:
            _rewrite(path, data)
        if (name := _masked_name(path.name)) != path.name:
            while os.path.lexists(folder / name):
                name += "_"
            path.rename(folder / name)


def _masked_name(name: str) -> str:
    """Without the characters of a mask that Windows refuses in a name."""
    masked = os.fsdecode(SECRETS.in_bytes(os.fsencode(name)))
    return name if masked == name else re.sub(MASK, lambda m: m[0][1:-1].replace(":", "-"), masked)


def _copy(source: Path, destination: str, skip_at_top: tuple[str, ...] = ()) -> None:
    def ignore(folder: str, names: list[str]) -> list[str]:
        skipped = _NOT_FIXTURE + (skip_at_top if Path(folder) == source else ())
        return [name for name in names if name in skipped]

    shutil.copytree(source, destination, symlinks=True, ignore=ignore, dirs_exist_ok=True)
    os.chmod(destination, 0o755)  # copytree hands on the mode of a read-only install


def walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        yield prefix + path.name, path
        if path.is_dir() and not path.is_symlink():
            yield from walk(path, f"{prefix}{path.name}/")


def fixture_digest(fixture: Path) -> str:
    """`A-B`, where A ignores line endings and B does not, so compare can tell which differs."""
    folded, exact = hashlib.sha256(), hashlib.sha256()
    for name, path in walk(fixture):
        if path.is_file() and path.name not in _NOT_FIXTURE:
            data = os.fsencode(name) + b"\0" + path.read_bytes() + b"\0"
            folded.update(data.replace(b"\r\n", b"\n"))
            exact.update(data)
    return f"{folded.hexdigest()[:16]}-{exact.hexdigest()[:16]}"


class Environments:
    def __init__(self, caller: Mapping[str, str], target: Target, *, windows: bool) -> None:
        self._windows, self._is_elsewhere = windows, target.is_elsewhere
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
            | self._folded({name: fill(value, values) for name, value in self._declared(case)})
        )

    def _declared(self, case: Case) -> Iterator[tuple[str, str]]:
        for name, value in case.env.items():
            if self._is_elsewhere and name in CODE_PATHS and "<ROOT>" in value:
                value = re.sub(r"<ROOT>[^:;]*[:;]?", "", value).rstrip(":;")
                if not value:
                    continue
            yield name, value


class Inputs(NamedTuple):
    digest: str
    fixture_digest: str | None


def inputs_of(suite: Suite, cases: Sequence[Case]) -> dict[str, Inputs]:
    """By case. A step of a chain also has the steps before it as its set-up."""
    fixtures = {name: _fixture(suite, name) for name in {case.fixture for case in cases}}
    chains: dict[str, str] = {}
    found = {}
    for case in cases:
        files, recipe = fixtures[case.fixture]
        given = [to_builtins(replace(case, **_NOT_INPUTS)), recipe, chains.get(case.chain)]
        # Masked, because the digest of a weak secret would give it away.
        text = json.dumps([SECRETS.in_json(given), files], sort_keys=True)
        found[case.id] = Inputs(hashlib.sha256(text.encode()).hexdigest()[:32], files)
        if case.chain:
            chains[case.chain] = found[case.id].digest
    return found


def _fixture(suite: Suite, name: str) -> tuple[str | None, Any]:
    """The digest of its files, and the commands that build on them."""
    folder, built = suite.fixture_folder(name), suite.file.fixtures.get(name)
    files = fixture_digest(folder) if name not in NO_FIXTURE and folder.is_dir() else None
    return files, built and to_builtins(replace(suite.bare_case, before=built.build, **_NOT_INPUTS))
