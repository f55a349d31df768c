"""Names that become file names, and so must be valid on every platform."""

import re

from parity.base.errors import ParityError

_NAME = re.compile(r"[A-Za-z0-9_](?:[A-Za-z0-9._-]{0,148}[A-Za-z0-9_-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and ".." not in name and not _WINDOWS_DEVICE.match(name)


def check_name(name: str, what: str) -> None:
    if _WINDOWS_DEVICE.match(name):
        raise ParityError(f"{what} {name!r} is a device on Windows. Choose another name.")
    if not is_name(name):
        raise ParityError(
            f"{what} {name!r} cannot be a file name. Use up to 150 letters, digits, '_', '-' "
            "and inner single dots."
        )
