"""Choosing which of a suite's cases run."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parity.base.errors import ParityError, suggestion
from parity.model.case import Case
from parity.suite.model import Suite


class Chosen(NamedTuple):
    cases: list[Case]
    filtered: bool


def choose(
    suite: Suite, ids: Sequence[str] = (), groups: Sequence[str] = (), *, live: bool = False
) -> Chosen:
    """The cases with one of the ids or groups, and the earlier steps of their chains."""
    known_ids = {*suite.origins, *(origin.id for origin in suite.origins.values())}
    known_groups = {group for case in suite.cases for group in case.groups}
    for kind, names, known in (("case", ids, known_ids), ("group", groups, known_groups)):
        for name in names:
            if name not in known:
                raise ParityError(f"{suite.path} has no {kind} {name!r}. {suggestion(name, known)}")
    cases: list[Case] = []
    needed_chains: set[str] = set()
    for case in reversed(suite.cases):
        named = case.id in ids or suite.origins[case.id].id in ids
        if case.live and not live:
            if named:
                raise ParityError(f"case {case.id!r} is live, so only `drift` runs it.")
            continue
        grouped = not set(groups).isdisjoint(case.groups)
        if named or grouped or case.chain in needed_chains or not (ids or groups):
            cases.append(case)
            needed_chains.update(filter(None, [case.chain]))
    if not cases:
        hint = " Only `drift` runs live cases." if suite.cases else ""
        raise ParityError(f"no case of {suite.path} is selected.{hint}")
    return Chosen(cases[::-1], len(cases) < sum(live or not case.live for case in suite.cases))


def sandbox_groups(cases: Sequence[Case]) -> list[list[Case]]:
    """The cases that share a sandbox: a whole chain, or one case."""
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        groups.setdefault((case.chain, "" if case.chain else case.id), []).append(case)
    return list(groups.values())


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ParityError(f"--shard {text!r} is not I/N with I from 1 to N, such as 2/4.")
    return int(match[1]), int(match[2])


def shard_positions(cases: Sequence[Case], index: int, count: int) -> list[int]:
    """Which of the cases shard `index` of `count` runs. A chain stays in one shard."""
    groups = sandbox_groups(cases)
    if count > len(groups):
        raise ParityError(
            f"--shard {index}/{count} would leave a shard empty: the cases split at most "
            f"{len(groups)} ways."
        )
    mine = {case.id for group in groups[index - 1 :: count] for case in group}
    return [position for position, case in enumerate(cases) if case.id in mine]
