"""Joining the shards of one platform's run into the whole."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from parity.artifact.model import Artifact, Record, Step
from parity.errors import ParityError


def join_shards(label: str, parts: Sequence[tuple[Path, Artifact]]) -> Artifact:
    first_path, first = parts[0]
    assert first.shard and first.selection
    seen: dict[int, Path] = {}
    placed: dict[int, tuple[Step, Record]] = {}
    for path, part in parts:
        assert part.shard
        if _run_of(part) != _run_of(first):
            raise ParityError(
                f"{first_path} and {path} are shards of different runs of {label}: their count, "
                "cases, rules or build differ. Remove the stale one."
            )
        if (index := part.shard.index) in seen:
            raise ParityError(
                f"shard {index}/{part.shard.count} of {label} is there twice: {seen[index]} and "
                f"{path}. Remove one."
            )
        seen[index] = path
        if not len(part.shard.positions) == len(part.sequence) == len(part.cases):
            raise ParityError(f"the shard {path} lacks some of its cases. Collect it again.")
        placed |= dict(
            zip(part.shard.positions, zip(part.sequence, part.cases, strict=True), strict=True)
        )
    if missing := [i for i in range(1, first.shard.count + 1) if i not in seen]:
        names = ", ".join(f"{index}/{first.shard.count}" for index in missing[:20])
        raise ParityError(f"{label} is missing shard {names}. Collect it, or name its file.")
    ordered = [placed[position] for position in sorted(placed)]
    return replace(
        first,
        selection=replace(first.selection, shard=None),
        sequence=[step for step, _ in ordered],
        cases=[record for _, record in ordered],
        baseline=[finding for _, part in parts for finding in part.baseline or ()],
    )


def _run_of(part: Artifact) -> object:
    assert part.shard
    build = part.target and (part.target.kind, part.target.commit, part.target.version)
    return part.suite, part.platform_name, part.policy, part.shard.count, part.shard.plan, build
