"""A large binary stdout, which an artifact may hold once, as bytes, and spell when it is read."""

import hashlib

from msgspec.structs import replace

from parity.base.files import codec_of
from parity.model.artifact import Artifact, Data, Record
from parity.model.case import Case
from parity.observe.observation import Observation

_MOST_SPELLED = 100_000  # bytes that are not UTF-8; each takes six characters


def bad_bytes(data: Data) -> int:
    """How many of a stream's bytes are not UTF-8, unless it names a wider codec."""
    if not data.base64 or codec_of(held := data.to_bytes())[0] != "utf-8":
        return 0
    return len(held) - len(held.decode(errors="ignore").encode())


def abridged(artifact: Artifact, case: Case, record: Record) -> Record | None:
    """With a digest for its stdout's text. None if that is small, or the baseline turns on it."""
    raw = record.raw
    if not (raw and raw.stdout.base64) or record.exit_code != 0 or case.shape_parity:
        return None
    if {"stdoutJson", "failure"} & {*case.compared} or bad_bytes(raw.stdout) <= _MOST_SPELLED:
        return None
    digest = f"⟦sha256 {hashlib.sha256(raw.stdout.to_bytes()).hexdigest()}⟧"
    seen = Observation(artifact, case, replace(record, raw=replace(raw, stdout=Data()))).record
    compared = {"stdout": digest} if "stdout" in seen.comparable else {}
    comparable = seen.comparable | compared
    return replace(seen, raw=raw, stdout_normalized="", comparable=comparable, abridged=True)


def spell_out(artifact: Artifact) -> None:
    """Makes each abridged record whole."""
    cases = {case.id: case for case in artifact.sequence}
    for position, record in enumerate(artifact.records):
        if record.abridged:
            if not (record.raw and record.id in cases):
                raise ValueError(f"{record.id!r} lacks the raw stdout that it is abridged from")
            whole = replace(record, abridged=False)
            artifact.records[position] = Observation(artifact, cases[record.id], whole).record
