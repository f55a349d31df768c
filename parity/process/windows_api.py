"""The Win32 calls that the standard library lacks: Job Objects and 8.3 names."""

import ctypes
import sys
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9  # JOBOBJECTINFOCLASS
_NO_CRASH_DIALOG, _KILL_ON_CLOSE = 0x400, 0x2000
_ERROR_INVALID_PARAMETER, _ERROR_MORE_DATA = 87, 234
_QUERY_AND_WAIT = 0x101000
_LONGEST_PATH = 32768


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Members(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (
        ("assigned", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("ids", ctypes.c_size_t * 256),
    )


def declare(library: str, name: str, result: Any, *arguments: Any) -> Any:
    prototype = ctypes.WINFUNCTYPE(result, *arguments, use_last_error=True)
    return prototype((name, ctypes.WinDLL(library)))


_H, _N, _P, _OK = wintypes.HANDLE, wintypes.DWORD, wintypes.LPVOID, wintypes.BOOL
_create = declare("kernel32", "CreateJobObjectW", _H, _P, _P)
_configure = declare("kernel32", "SetInformationJobObject", _OK, _H, _N, _P, _N)
_query = declare("kernel32", "QueryInformationJobObject", _OK, _H, _N, _P, _N, _P)
_assign = declare("kernel32", "AssignProcessToJobObject", _OK, _H, _H)
_terminate = declare("kernel32", "TerminateJobObject", _OK, _H, _N)
_open = declare("kernel32", "OpenProcess", _H, _N, _OK, _N)
_wait = declare("kernel32", "WaitForSingleObject", _N, _H, _N)
_image_name = declare("kernel32", "QueryFullProcessImageNameW", _OK, _H, _N, _P, _P)
_close = declare("kernel32", "CloseHandle", _OK, _H)
cancel_reads = declare("kernel32", "CancelIoEx", _OK, _H, _P)
_short_path = declare("kernel32", "GetShortPathNameW", _N, wintypes.LPCWSTR, _P, _N)
_long_path = declare("kernel32", "GetLongPathNameW", _N, wintypes.LPCWSTR, _P, _N)
# Popen closes the main thread's handle, so ResumeThread is out of reach.
_resume = declare("ntdll", "NtResumeProcess", wintypes.LONG, _H)


def checked(result: Any) -> Any:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class JobObject:
    """Processes that none of their children can leave, and that end if this process does."""

    def __init__(self) -> None:
        self._handle = checked(_create(None, None))
        limits = _Limits(flags=_KILL_ON_CLOSE | _NO_CRASH_DIALOG)
        checked(
            _configure(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        )

    def adopt_and_resume(self, process_handle: int) -> None:
        checked(_assign(self._handle, process_handle))
        if status := _resume(process_handle):
            raise OSError(0, f"it could not be resumed (status 0x{status & 0xFFFFFFFF:08X})")

    def running(self, *, with_console: bool = False) -> list[str]:
        """Up to 256 members' names. Windows adds a console host where the parent has none."""
        members = _Members()
        if self._handle:
            size = ctypes.sizeof(members)
            answered = _query(self._handle, _PROCESS_ID_LIST, ctypes.byref(members), size, None)
            checked(answered or ctypes.get_last_error() == _ERROR_MORE_DATA)
        programs = map(_program_of, members.ids[: members.listed])
        return [name for name in programs if name and (with_console or name != "conhost.exe")]

    def terminate(self) -> None:
        _terminate(self._handle, 1)

    def close(self) -> None:
        _close(self._handle)
        self._handle = None


def _program_of(pid: int) -> str | None:
    """Its file's name. None once it has exited, which a job may list it past."""
    if not (process := _open(_QUERY_AND_WAIT, False, pid)):
        return None if ctypes.get_last_error() == _ERROR_INVALID_PARAMETER else "unknown"
    try:
        path, size = ctypes.create_unicode_buffer(_LONGEST_PATH), wintypes.DWORD(_LONGEST_PATH)
        _image_name(process, 0, path, ctypes.byref(size))
        return (path.value.rpartition("\\")[2].lower() or "unknown") if _wait(process, 0) else None
    finally:
        _close(process)


def long_and_short(path: str) -> list[str]:
    """The path with every name in full, and in 8.3 form, where the volume knows them."""
    buffer = ctypes.create_unicode_buffer(_LONGEST_PATH)
    return [buffer.value for ask in (_long_path, _short_path) if ask(path, buffer, len(buffer))]
