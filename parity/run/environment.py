"""The variables that a case's command gets."""

import re
from collections.abc import Iterator, Mapping

from parity.model.case import Case, expand
from parity.process.launch import MARKER
from parity.run.stubs import FOLDER
from parity.targets.model import CODE_PATHS, Target

# What a program needs in order to start. Colour, width, locale and time zone are left out.
_ALLOWED = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_ALLOWED_ON_WINDOWS = (
    "PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "OS",
    "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS", "PROGRAMDATA", "PROGRAMFILES",
    "PROGRAMFILES(X86)", "USERNAME",
)  # fmt: skip
_PRIVATE = {MARKER: "<SANDBOX>", "TEMP": "<TEMP>", "TMP": "<TEMP>"}
_PRIVATE_ON_UNIX = {
    "HOME": "<HOME>",
    "XDG_CONFIG_HOME": "<CONFIG>",
    "XDG_CACHE_HOME": "<CACHE>",
    "XDG_DATA_HOME": "<DATA>",
    "TMPDIR": "<TEMP>",
}
_PRIVATE_ON_WINDOWS = {"USERPROFILE": "<HOME>", "APPDATA": "<CONFIG>", "LOCALAPPDATA": "<CACHE>"}


class Environments:
    def __init__(
        self, caller: Mapping[str, str], target: Target, *, windows: bool, strict: bool
    ) -> None:
        self._windows, self._is_elsewhere = windows, target.is_elsewhere
        self._caller = self._folded(caller)
        allowed = _ALLOWED_ON_WINDOWS if windows else _ALLOWED
        self._base = {name: self._caller[name] for name in allowed if name in self._caller}
        self._base |= self._folded(target.env)
        folders = [*target.path_first, self._base.get("PATH", "")]
        self._base["PATH"] = (";" if windows else ":").join(filter(None, folders))
        self._private = _PRIVATE | (_PRIVATE_ON_WINDOWS if windows else {})
        self._only_windows = windows and strict
        self._private |= {} if self._only_windows else _PRIVATE_ON_UNIX

    def _folded(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Names match without case on Windows."""
        return {(name.upper() if self._windows else name): v for name, v in variables.items()}

    def of(self, case: Case, values: Mapping[str, str]) -> dict[str, str]:
        """`values` has what each placeholder stands for."""
        passed = self._folded(dict.fromkeys((*case.pass_env, *case.secret_env), ""))
        home = values["<HOME>"]
        variables = (
            self._base
            | ({"HOMEDRIVE": home[:2], "HOMEPATH": home[2:]} if self._only_windows else {})
            | {name: values[placeholder] for name, placeholder in self._private.items()}
            | {name: self._caller[name] for name in passed if name in self._caller}
            | self._folded({name: expand(value, values) for name, value in self._declared(case)})
        )
        if case.terminal and not self._windows:
            variables.setdefault("TERM", "xterm-256color")
        if case.path or case.stubs:
            stubs = [f"<SANDBOX>/{FOLDER}"] * bool(case.stubs)
            folders = (self._folder(each, values) for each in (*stubs, *case.path))
            separator = ";" if self._windows else ":"
            variables["PATH"] = separator.join(filter(None, [*folders, variables["PATH"]]))
        return variables

    def _folder(self, declared: str, values: Mapping[str, str]) -> str:
        """A relative one is in the working folder."""
        is_whole = re.match(r"[</\\]|[A-Za-z]:", declared)
        folder: str = expand(declared if is_whole else f"<TMPDIR>/{declared}", values)
        return folder.replace("/", "\\") if self._windows else folder

    def _declared(self, case: Case) -> Iterator[tuple[str, str]]:
        for name, value in case.env.items():
            if self._is_elsewhere and name in CODE_PATHS and "<ROOT>" in value:
                value = re.sub(r"<ROOT>[^:;]*[:;]?", "", value).rstrip(":;")
                if not value:
                    continue
            yield name, value
