"""Finding, reading and naming the artifacts to compare, with shards joined."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from parity.base.errors import ParityError
from parity.model.artifact import Artifact, Record, Step
from parity.store.artifacts import NotAnArtifact, read_artifact


class Source(NamedTuple):
    path: Path
    artifact: Artifact
    label: str = ""  # the one that the user gave


def read_source(path: Path, label: str = "") -> Source:
    artifact = read_artifact(path)
    for record in artifact.cases:  # diagnosis only, and most of a large artifact's memory
        record.raw = None
        record.stdout_normalized = ""
    return Source(path, artifact, label)


def read_named(argument: str) -> Source:
    """`FILE` or `LABEL=FILE`. An existing file is taken whole, whatever its name holds."""
    label, equals, path = argument.partition("=")
    if not equals or Path(argument).exists():
        return read_source(Path(argument))
    if not (label and path):
        raise ParityError(f"--artifact {argument!r} is not FILE or LABEL=FILE.")
    return read_source(Path(path), label)


def read_folder(paths: Iterable[Path], warnings: list[str]) -> list[Source]:
    """JSON of another kind, such as a report, is passed over. A damaged artifact is not."""
    sources = []
    for path in sorted(path for path in paths if path.is_file()):
        try:
            sources.append(read_source(path))
        except NotAnArtifact:
            warnings.append(f"{path} is not an artifact, so it was left out")
    return sources


def name_sides(sources: Sequence[Source]) -> dict[str, Artifact]:
    """Each side under a label of its own, with shards joined."""
    groups: dict[tuple[str, int], list[Source]] = {}
    for position, source in enumerate(sources):
        label = source.label or source.artifact.label or source.artifact.platform_name
        groups.setdefault((label, -1 if source.artifact.shard else position), []).append(source)
    wholes = [
        (label, group[0], join_shards(label, [(s.path, s.artifact) for s in group]))
        if group[0].artifact.shard
        else (label, group[0], group[0].artifact)
        for (label, _), group in groups.items()
    ]
    _refuse_repeats(sources)
    uses = Counter(label for label, _, _ in wholes)
    sides: dict[str, Artifact] = {}
    for position, (label, source, artifact) in enumerate(wholes, 1):
        if uses[label] > 1:
            stems = [other.path.stem for same, other, _ in wholes if same == label]
            told_apart = len(set(stems)) == len(stems)
            label = f"{label}:{source.path.stem}" if told_apart else f"{label}#{position}"
        sides[label] = artifact
    return sides


def _refuse_repeats(sources: Sequence[Source]) -> None:
    first_seen: dict[str, Source] = {}
    for source in sources:
        twin = first_seen.setdefault(source.artifact.run_id, source)
        if twin is not source:
            raise ParityError(
                f"{twin.path} and {source.path} are the same run, which cannot disagree with "
                "itself. Collect on each platform."
            )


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
