"""Paths as Wine shows them: its prefix's drive C:, and the Linux root as Z:."""

import re
from pathlib import PurePosixPath, PureWindowsPath

from parity.base.errors import ParityError

_NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*\x00-\x1f\udc80-\udcff]|[. ](?=/|\Z)')


class Drives:
    def __init__(self, drive_c: str) -> None:
        self._roots = {"C:": PurePosixPath(drive_c), "Z:": PurePosixPath("/")}

    def to_windows(self, path: str) -> str:
        """Of an absolute, normalized path."""
        unix = PurePosixPath(path)
        drive = "C:" if unix.is_relative_to(self._roots["C:"]) else "Z:"
        parts = unix.relative_to(self._roots[drive]).parts
        if found := _NOT_ON_WINDOWS.search("/".join(parts)):
            raise ParityError(
                f"Windows has no name for {path!r}, because of its {found[0]!r}. Rename or move it."
            )
        return drive + "\\" + "\\".join(parts)

    def to_unix(self, path: str) -> str | None:
        """None for what is not an absolute path on one of the two drives."""
        windows = PureWindowsPath(path.removeprefix("\\\\?\\"))
        root = self._roots.get(windows.drive.upper())
        return str(root.joinpath(*windows.parts[1:])) if root and windows.is_absolute() else None
