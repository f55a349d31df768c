"""A source checkout: building it once for each state of its files, and having an older one."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from parity.base import git
from parity.base.cache import cache_root, digest, locked
from parity.base.clones import check_out
from parity.base.errors import ParityError
from parity.base.files import write_atomic
from parity.base.trees import content_of, ignored_in, source_stamps
from parity.process.leftovers import private_folder
from parity.targets.model import Build
from parity.targets.tools import find_executable

PREPARE = "PARITY_PREPARE"  # set by the sessions and the gate


_OUTPUT = "made by the build"


def _stamp_path(folder: Path, product: Path) -> Path:
    name = digest(str(folder.resolve()), os.path.relpath(product, folder))
    return cache_root() / "builds" / f"{name}.json"


def _mark_path(folder: Path) -> Path:
    """There once any build has run in the folder."""
    return cache_root() / "builds" / f"{digest(str(folder.resolve()))}.json"


def preparing_is_wanted(folder: Path, entry: Path) -> bool:
    """A bare task leaves alone a checkout that its owner builds by hand."""
    return bool(os.environ.get(PREPARE)) or not entry.exists() or _mark_path(folder).exists()


def build_if_stale(folder: Path, product: Path, build: Build, others: Sequence[Path] = ()) -> None:
    """Build unless this recipe has built these very files, and its outputs are still there.

    `others` are what the folder's other builds make, which is no source of this one.
    """
    path, skipped = _stamp_path(folder, product), {str(other.resolve()) for other in others}

    def stamp(files: Mapping[str, str]) -> str:
        built = Path(find_executable(str(product)) or product)  # on Windows, with its suffix
        made = built.stat().st_mtime_ns if built.exists() else None
        return digest(sorted(i for i in files.items() if i[0] not in skipped), build.recipe, made)

    with locked(mark := _mark_path(folder)):
        mark.touch()
        last: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            last = json.loads(path.read_bytes())
        before, in_git = source_stamps(folder)
        if last.get("stamp") == stamp(before) and all(
            (folder / n).exists() for n in last["outputs"]
        ):
            return
        known = last.get("written", {})
        write_atomic(path, json.dumps({"written": known}).encode())  # a failed build is not fresh
        build.run()
        after, _ = source_stamps(folder)
        # A source that changed meanwhile may be the user's edit, which the build has missed. It
        # counts as the build's own only once a second build has written the same.
        written = {}
        for name in {name for name, _ in before.items() ^ after.items()}:
            created = name not in before and (not in_git or name == str(product.resolve()))
            is_output = created or known.get(name) == _OUTPUT
            written[name] = _OUTPUT if is_output else content_of(Path(name))
        settled = all(held in (_OUTPUT, known.get(name)) for name, held in written.items())
        outputs = {name: held for name, held in known.items() if held == _OUTPUT and name in after}
        record = {"written": outputs | written, "outputs": ignored_in(folder)}
        write_atomic(path, json.dumps(record | {"stamp": settled and stamp(after)}).encode())


@contextmanager
def checkout_of(ref: str, folder: Path) -> Iterator[Path]:
    """What `folder` is at `ref`."""
    inside = git.ask(folder, "rev-parse", "--show-prefix")
    if inside is None:
        raise ParityError(f"--compare-ref needs a git repository, and {folder} is not in one.")
    commit = git.commit_of(folder, ref)
    if commit is None:
        raise ParityError(f"--compare-ref {ref!r} is not a commit in {folder}. Fetch it first.")
    top = Path(git.run(folder, "rev-parse", "--show-toplevel"))
    with private_folder() as parent:
        check_out(top, commit, tree := parent.resolve() / "tree", inside)
        yield tree / inside
