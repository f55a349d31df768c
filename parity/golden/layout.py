"""A golden file's text. Any two results that differ have different texts."""

import re
from collections.abc import Mapping
from typing import Any

from parity.artifact.model import STREAMS, Record
from parity.observe.record import Observer
from parity.suite.placeholders import fill

Snapshot = dict[str, Any]  # exit, stdout, stderr and perhaps files, each as the file spells it

_MARKER = re.compile(r"^--- (stdout|stderr|file .*)\n", re.MULTILINE)
_EXIT = re.compile(r"exit: (-?\d{1,12})\n")


def snapshot(
    observer: Observer, record: Record, renames: Mapping[str, str], *, fold_crlf: bool
) -> Snapshot:
    def section(text: str) -> str:
        text = fill(text.replace("\r\n", "\n") if fold_crlf else text, renames)
        # Spelled out, so that a CLI's CR differs from one that git or an editor added.
        text = text.replace("\r", "⟦CR⟧").replace("\0", "⟦0x00⟧")
        if text and not text.endswith("\n"):
            text += "⟦NO-EOL⟧\n"
        return _MARKER.sub(r"⟦TEXT⟧\g<0>", text)

    pinned: Snapshot = {"exit": record.exit_code}
    pinned |= {stream: section(observer.output(record, stream).exact()) for stream in STREAMS}
    files = {
        _one_line(name): section(file + "\n" if isinstance(file, str) else file.exact())
        for name, file in observer.files(record).items()
    }
    return pinned | {"files": files}


def _one_line(name: str) -> str:
    return name.replace("\r", "⟦CR⟧").replace("\n", "⟦0x0A⟧")


def render(pinned: Snapshot) -> str:
    sections = [(stream, pinned[stream]) for stream in STREAMS]
    sections += [(f"file {name}", text) for name, text in sorted(pinned["files"].items())]
    return f"exit: {pinned['exit']}\n" + "".join(f"--- {name}\n{text}" for name, text in sections)


def parse(text: str) -> Snapshot | None:
    """None where the text is not in the layout."""
    head, *rest = _MARKER.split(text if text.endswith("\n") else text + "\n")
    names, bodies = rest[0::2], rest[1::2]
    code = _EXIT.fullmatch(head)
    if not code or tuple(names[:2]) != STREAMS or len(set(names)) < len(names):
        return None
    sections = dict(zip(names, bodies, strict=True))
    files = {name.removeprefix("file "): sections[name] for name in names[2:]}
    return {"exit": int(code[1]), "stdout": bodies[0], "stderr": bodies[1], "files": files}
