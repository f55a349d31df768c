"""The pre-push hook's script, and sharing a push with other hooks."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from parity.base import git
from parity.base.cache import digest
from parity.base.errors import ParityError
from parity.base.files import shown, write_atomic
from parity.features.gate.pushed import HOOK_VARIABLE, Repository
from parity.report.model import SESSION_VARIABLE

_HEADER = "#!/bin/sh\n# Written by `parity install-hooks`, which replaces it only while unedited: "
# Only shell built-ins, because on Windows the shell is the small one that git brings.
_BODY = """\
export {folder}
export {session}
export PARITY_PUSH_REMOTE="$1" PARITY_PUSH_URL="$2"
python={python}
if [ -x "$python" ]; then exec "$python" -P -m parity check --pre-push; fi
if command -v parity >/dev/null; then exec parity check --pre-push; fi
echo "pre-push: $python is gone, and parity is not on PATH. Run install-hooks again." >&2
exit 1
"""
# Git gives the refs once, on standard input, and the rest of the hook may need them too.
_LINES = """\
refs=$(cat)
printf '%s\\n' "$refs" | {check} || exit
exec <<PARITY_REFS
$refs
PARITY_REFS"""


def hook_path(repository: Repository) -> Path:
    """Git resolves core.hooksPath and a worktree's shared folder."""
    return repository.top / git.run(repository.top, "rev-parse", "--git-path", "hooks/pre-push")


def _husky_script(hook: Path) -> Path | None:
    """Husky 9 generates the hooks in `_`, each of which runs its namesake above and then exits."""
    is_husky = hook.parent.name == "_" and (
        hook.with_name("h").exists() or hook.parts[-3] == ".husky"
    )
    return hook.parent.with_name(hook.name) if is_husky else None


def hook_script(repository: Repository) -> str:
    body = _BODY.format(
        folder=f"{HOOK_VARIABLE}={shlex.quote('./' + repository.prefix)}",
        session=f"{SESSION_VARIABLE}={shlex.quote(os.environ.get(SESSION_VARIABLE, ''))}",
        python=shlex.quote(Path(sys.executable).as_posix()),
    )
    return f"{_HEADER}{digest(body)}\n{body}"


def write_hook(repository: Repository) -> Path:
    path, script = hook_path(repository), hook_script(repository)
    husky = _husky_script(path)
    if husky or (os.path.lexists(path) and not _is_replaceable(path, script)):
        check = "parity check --pre-push"
        check = f"(cd {shlex.quote(repository.prefix)} && {check})" if repository.prefix else check
        owner = "husky runs the hooks here" if husky else f"{shown(path)} is another hook"
        raise ParityError(
            f"{owner}, and is left as it is. Put these lines in {shown(husky or path)}, before its "
            f"first command:\n\n{_LINES.format(check=check)}"
        )
    write_atomic(path, os.fsencode(script))
    path.chmod(0o755)
    return path


def _is_replaceable(path: Path, script: str) -> bool:
    """Ours, unedited, and for the same project of this repository."""
    if not path.is_file():
        return False
    text = path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
    stamp, _, body = text.removeprefix(_HEADER).partition("\n")
    return stamp == digest(body) and body.partition("\n")[0] in script.split("\n")


def read_hook_input(repository: Repository) -> bytes:
    """What git gave the hook. It is left for the hook's next command to read as well."""
    if sys.stdin.isatty():
        return b""
    given = sys.stdin.buffer.read()
    if given and not os.environ.get(HOOK_VARIABLE) and not _put_back(given):
        path = _husky_script(hook := hook_path(repository)) or hook
        text = path.read_bytes() if path.is_file() else b""
        if re.search(rb"lfs\s+pre-push", text) and b"$(cat" not in text:
            raise ParityError(
                f"Git LFS would upload nothing, because {shown(path)} does not pass the refs on to "
                "it. `parity install-hooks` prints the lines that do."
            )
    return given


def _put_back(given: bytes) -> bool:
    with suppress(OSError):
        if sys.stdin.seekable():
            return os.lseek(0, -len(given), os.SEEK_CUR) >= 0
        if sys.platform == "linux":  # there a pipe can be opened again, for writing
            pipe = os.open("/proc/self/fd/0", os.O_WRONLY | os.O_NONBLOCK)
            with open(pipe, "wb", 0) as file:
                return file.write(given) == len(given)
    return False


def upload_large_files(repository: Repository, given: bytes) -> Iterator[str]:
    """Git LFS installs its hook only where there is none, so ours does its work. Gives warnings."""
    if not (
        os.environ.get(HOOK_VARIABLE) and given and any(repository.common.glob("lfs/objects/*"))
    ):
        return
    if remote := os.environ.get("PARITY_PUSH_REMOTE"):
        git.run(
            repository.top, "lfs", "pre-push", remote, os.environ["PARITY_PUSH_URL"], stdin=given
        )
    else:
        yield "this hook does not upload Git LFS objects. Run install-hooks again"
