"""Artifacts on disk."""

import os
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from parity.base import jsontext
from parity.base.errors import ParityError
from parity.base.files import read_saved, write_atomic
from parity.model.artifact import FORMAT_VERSION, SCHEMA_VERSION, Artifact, Part

PARTIAL_SUFFIX = ".partial.json"
_SIZE_VARIABLE = "PARITY_MAX_ARTIFACT_BYTES"


class NotAnArtifact(ParityError):
    """Well-formed JSON of some other kind."""


class _Expected(Part):
    stdout_exact: str | None = None
    stderr_exact: str | None = None
    stdout_includes: list[str] = []
    stderr_includes: list[str] = []
    stderr_code: str | None = None


class _Step(Part):
    id: str
    args: list[str]
    expected_exit_code: int
    expected: _Expected = msgspec.field(default_factory=_Expected)
    shape_parity: bool = False
    platforms: list[str] = []


class _Sequence(Part):
    """The types that checks rely on in the sequence's plain dicts."""

    sequence: list[_Step]


def _check_size(size: int, path: Path) -> None:
    limit = os.environ.get(_SIZE_VARIABLE) or str(2**30)
    if not limit.isdecimal():
        raise ParityError(f"{_SIZE_VARIABLE}={limit!r} is not a number of bytes.")
    if size > int(limit):
        raise ParityError(
            f"the artifact {path} is {size:,} bytes, over the limit of {int(limit):,}. "
            f"Raise it with {_SIZE_VARIABLE}."
        )


def write_artifact(path: Path, artifact: Artifact) -> None:
    data = jsontext.dump(msgspec.to_builtins(artifact, builtin_types=[Decimal]), indent=True)
    _check_size(len(data), path)
    write_atomic(path, data)


def read_artifact(path: Path) -> Artifact:
    if path.is_file():
        _check_size(path.stat().st_size, path)
    try:
        document = jsontext.parse(read_saved(path, "artifact").text)
    except jsontext.JsonError as error:
        raise ParityError(f"the artifact {path} {error}. Collect it again.") from None
    _check_version(document, path)
    if "formatVersion" not in document:
        _adopt_node_collector_file(document)
    try:
        artifact = msgspec.convert(document, Artifact)
        msgspec.convert(document, _Sequence)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise ParityError(f"the artifact {path} is damaged: {error}. Collect it again.") from None
    if not artifact.run_id:
        raise ParityError(f"the artifact {path} is damaged: it has no runId. Collect it again.")
    _check_ids(artifact, path)
    return artifact


def looks_like_artifact(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b'"schemaVersion"' in file.read(400).replace(b"\0", b"")


def _check_version(document: Any, path: Path) -> None:
    schema = document.get("schemaVersion") if isinstance(document, dict) else None
    if not isinstance(schema, str) or not schema.startswith(SCHEMA_VERSION.rpartition("/")[0]):
        raise NotAnArtifact(
            f"{path} is not an artifact: its schemaVersion is {schema!r}, not "
            f"{SCHEMA_VERSION!r}. Name a file that `collect` wrote."
        )
    version = document.get("formatVersion", FORMAT_VERSION)
    if schema != SCHEMA_VERSION or (isinstance(version, int) and version > FORMAT_VERSION):
        found = repr(schema) if schema != SCHEMA_VERSION else f"formatVersion {version!r}"
        raise ParityError(
            f"the artifact {path} is in a newer format ({found}). Upgrade cli-smoke-parity."
        )


def _adopt_node_collector_file(document: dict[str, Any]) -> None:
    """Its files have no run id and no outcomes, and keep `detail` among the comparables."""
    import hashlib

    document.setdefault("runId", hashlib.sha256(jsontext.dump(document)).hexdigest())
    cases = document.get("cases")
    for case in cases if isinstance(cases, list) else ():
        if isinstance(case, dict):
            case.setdefault("outcome", "signaled" if case.get("exitCode") is None else "exited")
            comparable = case.get("comparable")
            if isinstance(comparable, dict) and isinstance(comparable.get("failure"), dict):
                comparable["failure"].pop("detail", None)


def _check_ids(artifact: Artifact, path: Path) -> None:
    if not artifact.cases:
        raise ParityError(f"the artifact {path} holds no case. Collect it again.")
    for ids in [step["id"] for step in artifact.sequence], [case.id for case in artifact.cases]:
        seen: set[str] = set()
        for case_id in ids:
            if case_id in seen:
                raise ParityError(f"the artifact {path} holds {case_id!r} twice. Collect it again.")
            seen.add(case_id)
