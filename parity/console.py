"""Printing so that no text can command the terminal or a CI runner."""

import errno
import os
import re
import sys
from typing import TextIO

from parity.visible import visible

_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
_WORKFLOW_COMMAND = re.compile(r"^(\s*):(?=:)")


def inert(line: str) -> str:
    """GitHub obeys `::` at the start of a line, and `##[` anywhere in one."""
    return _WORKFLOW_COMMAND.sub(r"\1\\:", visible(line)).replace("##[", "##\\[")


def write_line(line: str, stream: TextIO) -> None:
    """A legacy code page gets escapes for the characters it lacks."""
    encoding = stream.encoding or "utf-8"
    try:
        print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        if error.errno not in _CLOSED_PIPE:
            raise
        # `| head` has seen enough; the files and the exit code still matter.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str) -> None:
    write_line("\n".join(map(inert, text.split("\n"))), sys.stdout)


def status(text: str) -> None:
    """Progress and errors, which are no part of a report."""
    write_line("\n".join(map(inert, text.split("\n"))), sys.stderr)
