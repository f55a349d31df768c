"""Windows consoles: a command on a pseudo console, and Ctrl-C for a command that has its own."""

import _winapi
import ctypes
import msvcrt
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from ctypes import wintypes
from threading import Lock
from typing import Self

from parity.process import windows_api
from parity.process.launch import Launch

assert sys.platform == "win32"
checked, declare = windows_api.checked, windows_api.declare
IS_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
_PSEUDO_CONSOLE, _USE_STD_HANDLES, _EXTENDED_AND_UNICODE = 0x20016, 0x100, 0x80400
# Only a process on a console can send Ctrl-C to it, and a process is on one console at most.
_SENDER = """
import ctypes, sys
call = ctypes.windll.kernel32
call.FreeConsole()
if call.AttachConsole(int(sys.argv[1])):
    call.SetConsoleCtrlHandler(None, True)
    call.GenerateConsoleCtrlEvent(0, 0)
"""


class _Startup(ctypes.Structure):
    """STARTUPINFOEXW."""

    _fields_ = (
        ("size", wintypes.DWORD),
        ("names", wintypes.LPVOID * 3),
        ("window", wintypes.DWORD * 7),
        ("flags", wintypes.DWORD),
        ("shown", wintypes.WORD * 2),
        ("reserved", wintypes.LPVOID),
        ("streams", wintypes.HANDLE * 3),
        ("attributes", wintypes.LPVOID),
    )


class _Started(ctypes.Structure):
    """PROCESS_INFORMATION."""

    _fields_ = (
        ("process", wintypes.HANDLE),
        ("thread", wintypes.HANDLE),
        ("ids", wintypes.DWORD * 2),
    )


_H, _N, _P, _OK, _S = (
    wintypes.HANDLE,
    wintypes.DWORD,
    wintypes.LPVOID,
    wintypes.BOOL,
    ctypes.c_size_t,
)
_create = declare("kernel32", "CreatePseudoConsole", ctypes.HRESULT, _N, _H, _H, _N, _P)
_close = declare("kernel32", "ClosePseudoConsole", None, _H)
_new_list = declare("kernel32", "InitializeProcThreadAttributeList", _OK, _P, _N, _N, _P)
_add = declare("kernel32", "UpdateProcThreadAttribute", _OK, _P, _N, _S, _P, _S, _P, _P)
_start = declare(
    "kernel32", "CreateProcessW", _OK, _P, _P, _P, _P, _OK, _N, _P, wintypes.LPCWSTR, _P, _P
)
_handle_ctrl_c = declare("kernel32", "SetConsoleCtrlHandler", _OK, _P, _OK)


def allow_ctrl_c() -> None:
    """A process that was started deaf to it hands that on to its children."""
    _handle_ctrl_c(None, False)


def send_ctrl_c(pid: int) -> None:
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    argv = [sys.executable, "-ISc", _SENDER, str(pid)]
    subprocess.call(argv, creationflags=subprocess.DETACHED_PROCESS, **quiet)  # type: ignore[arg-type]


class ConsoleProcess:
    """With the part of Popen that a tree needs."""

    stderr = None

    def __init__(self, command: str | list[str], launch: Launch, flags: int) -> None:
        assert launch.terminal
        self._console, self._closing = wintypes.HANDLE(), Lock()
        (their_input, our_input), (our_output, their_output) = (
            _winapi.CreatePipe(None, 0) for _ in "io"
        )
        with ExitStack() as undo, ExitStack() as theirs:
            self.stdin = undo.enter_context(open(msvcrt.open_osfhandle(our_input, 0), "wb", 0))
            self.stdout = undo.enter_context(
                open(msvcrt.open_osfhandle(our_output, os.O_RDONLY), "rb", 0)
            )
            for handle in their_input, their_output:
                theirs.callback(_winapi.CloseHandle, handle)
            size = launch.terminal[0] | launch.terminal[1] << 16
            _create(size, their_input, their_output, 0, ctypes.byref(self._console))
            undo.callback(self.close_console)
            line = command if isinstance(command, str) else subprocess.list2cmdline(command)
            started = self._spawn(line, launch, flags)
            undo.pop_all()
        _winapi.CloseHandle(started.thread)
        self._handle, self.pid = subprocess.Handle(started.process), started.ids[0]  # type: ignore[attr-defined]

    def _spawn(self, line: str, launch: Launch, flags: int) -> _Started:
        size, started = ctypes.c_size_t(), _Started()
        _new_list(None, 1, 0, ctypes.byref(size))
        attributes = ctypes.create_string_buffer(size.value)
        checked(_new_list(attributes, 1, 0, ctypes.byref(size)))
        checked(_add(attributes, 0, _PSEUDO_CONSOLE, self._console, ctypes.sizeof(_H), None, None))
        # Naming no streams keeps Windows from handing on ours. Wine would then give it none.
        startup = _Startup(
            size=ctypes.sizeof(_Startup),
            flags=0 if IS_WINE else _USE_STD_HANDLES,
            attributes=ctypes.addressof(attributes),
        )
        variables = "".join(f"{name}={value}\0" for name, value in sorted(launch.env.items()))
        block = f"{variables}\0".encode("utf-16-le", "surrogatepass")
        given = flags | _EXTENDED_AND_UNICODE, block, launch.cwd, ctypes.byref(startup)
        checked(
            _start(
                None,
                ctypes.create_unicode_buffer(line),
                None,
                None,
                False,
                *given,
                ctypes.byref(started),
            )
        )
        return started

    def close_console(self) -> None:
        """That ends its output, and whatever still runs on it."""
        with self._closing:
            if self._console:
                _close(self._console)
                self._console = wintypes.HANDLE()

    def wait(self) -> int:
        _winapi.WaitForSingleObject(self._handle, _winapi.INFINITE)
        return _winapi.GetExitCodeProcess(self._handle)

    def kill(self) -> None:
        with suppress(PermissionError):  # it has ended
            _winapi.TerminateProcess(self._handle, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stdin.close()
        self.stdout.close()
        self.close_console()
