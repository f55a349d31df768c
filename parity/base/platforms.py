"""The names of platforms: Node's in artifacts, people's everywhere else."""

import sys

WINE = "windows-wine"
_NAMES = {"darwin": "macos", "win32": "windows", "linux": "linux"}
FAMILIES = tuple(_NAMES.values())
NAMES = (*FAMILIES, WINE)


def current() -> str:
    return sys.platform


def family(platform: str) -> str:
    """macos, windows or linux. Wine is in the windows family."""
    return _NAMES.get(platform, platform)


def name(platform: str, emulator: str | None = None) -> str:
    return WINE if emulator else family(platform)


def needs_wine(wanted: str | None) -> bool:
    """For that value of --platform."""
    return current() == "linux" and wanted in ("windows", WINE)
