"""Asking about each change to a golden."""

import sys
from collections.abc import Sequence
from pathlib import Path

from parity.base.console import say
from parity.base.files import shown
from parity.features.pinning.changes import Change
from parity.features.pinning.examples import Rewrite
from parity.model.textdiff import Diff
from parity.store.goldens import Goldens, render

_ANSWERS = {"a": "accept", "y": "accept", "r": "reject", "n": "reject", "s": "skip"}
_WORDS = {**_ANSWERS, **{word: word for word in _ANSWERS.values()}, "yes": "accept", "no": "reject"}


def verdict_on(goldens: Goldens, change: Change | Rewrite, position: str) -> str:
    """`accept`, `reject` or `skip`."""
    if isinstance(change, Rewrite):
        lines = _diff(change.spot.text + "\n", change.text + "\n")
        return _ask(f"{position} {change.seen.case.id} in {shown(change.spot.path)}", lines)
    pinned = goldens.pinned(change.case) if goldens.exists(change.case) else None
    lines = _diff(render(pinned) if pinned else "", render(change.snapshot))
    return _ask(f"{position} {shown(goldens.path(change.case))}", lines)


def verdict_on_orphan(path: Path, position: str) -> str:
    return _ask(f"{position} {shown(path)} belongs to no case, and would be removed", ())


def _ask(title: str, lines: Sequence[str]) -> str:
    """Once the input ends, all that is left is skipped."""
    say("\n".join(["", title, *(f"    | {line}" for line in lines)]))
    while True:
        say("[a]ccept, [r]eject or [s]kip?")
        answer = sys.stdin.readline()
        if verdict := _WORDS.get(answer.strip().lower()) if answer else "skip":
            return verdict


def _diff(old: str, new: str) -> Sequence[str]:
    return Diff("", "", (), (old.removesuffix("\n"), new.removesuffix("\n"))).whole().lines
