"""A real Windows program that runs a Python script, made as pip makes one."""

import io
import zipfile
from importlib import resources


def windows_launcher(python: str, script: str, flags: str = "") -> bytes:
    """A stub, a line that names Python, and the zipped script."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", script)
    stub = resources.files("distlib").joinpath("t64.exe").read_bytes()
    return stub + f'#!"{python}" {flags}'.rstrip().encode() + b"\n" + packed.getvalue()
