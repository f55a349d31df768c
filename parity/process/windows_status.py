"""What a Windows exit status means. Pure, because Wine needs it on Linux too."""

from parity.process.launch import Finished

_CRASHES = {
    0x40000015: "STATUS_FATAL_APP_EXIT",
    0x80000001: "STATUS_GUARD_PAGE_VIOLATION",
    0x80000002: "STATUS_DATATYPE_MISALIGNMENT",
    0x80000003: "STATUS_BREAKPOINT",
    0x80000004: "STATUS_SINGLE_STEP",
    0x80000100: "a function that Wine lacks",
    0xC0000005: "STATUS_ACCESS_VIOLATION",
    0xC000001D: "STATUS_ILLEGAL_INSTRUCTION",
    0xC0000094: "STATUS_INTEGER_DIVIDE_BY_ZERO",
    0xC00000FD: "STATUS_STACK_OVERFLOW",
    0xC0000135: "STATUS_DLL_NOT_FOUND",
    0xC0000139: "STATUS_ENTRYPOINT_NOT_FOUND",
    0xC000013A: "STATUS_CONTROL_C_EXIT",
    0xC0000142: "STATUS_DLL_INIT_FAILED",
    0xC0000374: "STATUS_HEAP_CORRUPTION",
    0xC0000409: "STATUS_STACK_BUFFER_OVERRUN",
    0xE0434352: "an unhandled .NET exception",
    0xE06D7363: "an unhandled C++ exception",
}
_SYSTEM_ERRORS = range(0xC0000000, 0xD0000000)  # exit(-1) and its kin lie above these


def exit_of(code: int) -> Finished:
    """A crash is Windows's counterpart of a signal, so it can never pass as an exit code."""
    status = code & 0xFFFFFFFF
    if status in _CRASHES:
        return Finished("signaled", signal=f"0x{status:08X} ({_CRASHES[status]})")
    if status in _SYSTEM_ERRORS:
        return Finished("signaled", signal=f"0x{status:08X}")
    return Finished("exited", status)
