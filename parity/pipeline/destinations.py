"""Where a run's artifact goes, and keeping an earlier one there from passing for it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from parity.base.errors import ParityError
from parity.pipeline.plan import parse_shard
from parity.store.artifacts import PARTIAL_SUFFIX, read_artifact, restore, supersede
from parity.suite.load import artifact_folders


def file_name(label: str, shard: tuple[int, int] | None, filtered: bool) -> str:
    part = f".shard-{shard[0]}-of-{shard[1]}" if shard else ""
    return f"{label}{part}{PARTIAL_SUFFIX if filtered else '.json'}"


@contextmanager
def superseding(given: Mapping[str, Any], labels: Sequence[str]) -> Iterator[None]:
    """Unless this run finishes, the artifacts that it was to replace do not pass for its own."""
    paths = [] if given.get("dry_run") else _destinations(given, labels)
    marked = list(filter(supersede, paths))
    yield
    for path in marked:
        restore(path)


def _destinations(given: Mapping[str, Any], labels: Sequence[str]) -> list[Path]:
    """From the flags as they were typed: they, or the suite, may be what is wrong."""
    filtered, shard = bool(given.get("case") or given.get("group")), None
    if given.get("output"):
        output = Path(given["output"]).expanduser()
        return [] if (filtered or given.get("shard")) and holds_a_full_run(output) else [output]
    with suppress(ParityError):
        shard = parse_shard(given["shard"]) if given.get("shard") else None
    names = [file_name(label, shard, filtered) for label in labels]
    return [folder / name for folder in artifact_folders(given.get("suite")) for name in names]


def holds_a_full_run(path: Path) -> bool:
    with suppress(ParityError):
        if path.is_file():
            earlier = read_artifact(path, even_superseded=True)
            return not (earlier.is_filtered or earlier.shard)
    return False
