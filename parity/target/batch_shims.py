"""Seeing through the .cmd files that package managers write where Unix has links."""

import os
import re
from pathlib import Path

from parity.target.manifest import owning_manifest

_BESIDE_THE_SHIM = re.compile(r'%(?:~dp0|dp0%)\\?([^"%\r\n]+)"')


def behind_batch_shim(program: Path) -> Path:
    """The installed package's command that the shim is named after; else the program itself.

    Run directly, it has the same package, version and arguments as on Linux.
    """
    if program.suffix.lower() != ".cmd":
        return program
    try:
        text = program.read_bytes().decode(errors="replace")
    except OSError:
        return program
    for relative in _BESIDE_THE_SHIM.findall(text):
        script = Path(os.path.normpath(program.parent / relative.replace("\\", "/")))
        installed = "node_modules" in (*script.parts, *program.parts)  # else somebody's wrapper
        if installed and script.is_file() and (manifest := owning_manifest(script)):
            names = (
                name for name, path in manifest.bins.items() if path.resolve() == script.resolve()
            )
            if program.stem.lower() in map(str.lower, names):
                return script
    return program
