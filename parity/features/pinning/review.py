"""Asking about each change to a golden."""

import sys
from collections.abc import Iterator
from pathlib import Path

from parity.base.console import say
from parity.base.files import shown
from parity.features.pinning.changes import Change
from parity.features.pinning.examples import Rewrite
from parity.model.textdiff import whole_diff
from parity.store.goldens import Goldens, render

_ANSWERS = {"a": "accept", "y": "accept", "r": "reject", "n": "reject", "s": "skip"}
_WORDS = {**_ANSWERS, **{word: word for word in _ANSWERS.values()}, "yes": "accept", "no": "reject"}


def verdict_on(goldens: Goldens, change: Change | Rewrite, position: str) -> str:
    """`accept`, `reject` or `skip`."""
    if isinstance(change, Rewrite):
        lines = whole_diff(change.spot.text + "\n", change.text + "\n")
        return _ask(f"{position} {change.seen.case.id} in {shown(change.spot.path)}", lines)
    pinned = goldens.pinned(change.case) if goldens.exists(change.case) else None
    lines = whole_diff(render(pinned) if pinned else "", render(change.snapshot))
    return _ask(f"{position} {shown(goldens.path(change.case))}", lines)


def verdict_on_orphan(path: Path, position: str) -> str:
    return _ask(f"{position} {shown(path)} belongs to no case, and would be removed", iter(()))


def _ask(title: str, lines: Iterator[str]) -> str:
    """Once the input ends, all that is left is skipped."""
    say("\n".join(["", title, *(f"    | {line}" for line in lines)]))
    while True:
        say("[a]ccept, [r]eject or [s]kip?")
        answer = sys.stdin.readline()
        if verdict := _WORDS.get(answer.strip().lower()) if answer else "skip":
            return verdict
