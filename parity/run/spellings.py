"""The names that this machine has for one folder."""

import os
import sys
import unicodedata
from pathlib import Path


def spellings(path: str) -> list[str]:
    """As given, with links resolved, and as the file system may rewrite either."""
    known = [path, os.path.realpath(path)]
    if sys.platform == "win32":
        from parity.run.windows_api import long_and_short

        known += [other for spelling in known for other in long_and_short(spelling)]
    elif sys.platform == "darwin":
        known.append(as_stored(known[-1]))
    return list(dict.fromkeys(known))


def as_stored(path: str) -> str:
    """macOS opens a name in any case and Unicode form, but `getcwd` reports the stored one."""
    stored = Path(Path(path).anchor)
    for part in Path(path).parts[1:]:
        try:
            names = os.listdir(stored)
        except OSError:
            names = []
        alike = (name for name in names if _folded(name) == _folded(part))
        stored /= part if part in names else next(alike, part)
    return str(stored)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
