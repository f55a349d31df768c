"""The pre-push hook's script, and telling ours from anyone else's."""

import os
import shlex
import sys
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
python={python}
if [ -x "$python" ]; then exec "$python" -P -m parity check --pre-push; fi
if command -v parity >/dev/null; then exec parity check --pre-push; fi
echo "pre-push: $python is gone, and parity is not on PATH. Run install-hooks again." >&2
exit 1
"""


def hook_path(repository: Repository) -> Path:
    """Git resolves core.hooksPath and a worktree's shared folder."""
    return repository.top / git.run(repository.top, "rev-parse", "--git-path", "hooks/pre-push")


def hook_script(repository: Repository) -> str:
    body = _BODY.format(
        folder=f"{HOOK_VARIABLE}={shlex.quote('./' + repository.prefix)}",
        session=f"{SESSION_VARIABLE}={shlex.quote(os.environ.get(SESSION_VARIABLE, ''))}",
        python=shlex.quote(Path(sys.executable).as_posix()),
    )
    return f"{_HEADER}{digest(body)}\n{body}"


def write_hook(path: Path, script: str) -> None:
    if os.path.lexists(path) and not _is_replaceable(path, script):
        raise ParityError(
            f"{shown(path)} is another hook, and is left as it is. Add the line `parity check "
            "--pre-push || exit` to it, or move it away and run this again."
        )
    write_atomic(path, os.fsencode(script))
    path.chmod(0o755)


def _is_replaceable(path: Path, script: str) -> bool:
    """Ours, unedited, and for the same project of this repository."""
    if not path.is_file():
        return False
    text = path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
    stamp, _, body = text.removeprefix(_HEADER).partition("\n")
    return stamp == digest(body) and body.partition("\n")[0] in script.split("\n")
