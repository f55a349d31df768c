"""A case's environment: an allow-list, its private folders, and what the case declares."""

from collections.abc import Mapping

from parity.run.launch import MARKER
from parity.suite.model import Case
from parity.suite.placeholders import fill
from parity.target.model import Target

# What a program needs in order to start. Colour, width, locale and time zone are left out.
_ALLOWED = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_ALLOWED_ON_WINDOWS = (
    "PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "OS",
    "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS", "PROGRAMDATA", "PROGRAMFILES",
    "PROGRAMFILES(X86)",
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
_PRIVATE_ON_WINDOWS = {"USERPROFILE": "<HOME>", "APPDATA": "<CONFIG>", "LOCALAPPDATA": "<CACHE>"}


class Environments:
    def __init__(self, caller: Mapping[str, str], target: Target, *, windows: bool) -> None:
        self._windows = windows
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
            | self._folded({name: fill(value, values) for name, value in case.env.items()})
        )
