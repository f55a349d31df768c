"""Finding, reading and naming the artifacts to compare."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parity.artifact.model import Artifact
from parity.artifact.shards import join_shards
from parity.artifact.store import NotAnArtifact, read_artifact
from parity.errors import ParityError
from parity.project import find_project

if TYPE_CHECKING:
    from parity.suite.model import Suite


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


def suite_if_here(wanted: str | None) -> "Suite | None":
    """The sides' suite. A compare job may have nothing but the artifacts."""
    from parity.suite.load import load_suite
    from parity.suite.locate import locate_suite

    try:
        return load_suite(locate_suite(find_project(), wanted))
    except ParityError:
        return None
