"""The artifact's fields: a superset of those that the Node collector writes."""

import base64
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from parity.base import platforms
from parity.base.errors import ParityError
from parity.model.finding import Finding
from parity.model.policy import Policy
from parity.process.launch import Outcome

SCHEMA_VERSION = "ndx/cli-smoke-parity/v1"
FORMAT_VERSION = 1  # of the fields that this tool adds
STAND_IN = "the STAND-IN, not the real CLI"
STREAMS = ("stdout", "stderr")

# A plain dict, so that compare also sees keys that another writer added.
Step = dict[str, Any]


class Part(Struct, rename="camel", omit_defaults=True):
    pass


class Data(Part):
    """Bytes without loss: text where they are UTF-8, else base64."""

    text: str | None = None
    base64: str | None = None

    @classmethod
    def of(cls, data: bytes) -> "Data":
        try:
            return cls(text=data.decode())
        except UnicodeDecodeError:
            return cls(base64=base64.b64encode(data).decode())

    def to_bytes(self) -> bytes:
        if self.base64 is not None:
            return base64.b64decode(self.base64)
        return (self.text or "").encode(errors="surrogatepass")


class Raw(Part):
    """What the run left, with only secrets masked. The rest of a record derives from it."""

    stdout: Data
    stderr: Data
    paths: dict[str, list[str]] = {}  # each placeholder's spellings
    files: dict[str, Data] | None = None
    problems: list[str] = []  # such as a failed `before`


class View(Part):
    """How the case reads its output."""

    comparable: list[str]
    json: Literal["document", "lines", "embedded"] = "document"
    projection: str = ""


class Failure(Part):
    code: str
    detail: str | None = None


class Counts(Part):
    crlf_count: int
    backslash_count: int


class Shape(Part):
    stdout: Counts
    stderr: Counts


class Record(Part, kw_only=True):
    id: str
    args: list[str]
    exit_code: int | None
    outcome: Outcome
    signal: str | None = None
    stdout_normalized: str
    stderr_normalized: str
    failure: Failure | None = None
    comparable: dict[str, Any]
    shape: Shape | None = None
    problems: list[str] = []  # why the record cannot be trusted, whatever the other side has
    notes: list[str] = []
    noise: dict[str, list[str]] = {}
    varies: list[str] = []  # compared fields that differed between repeats on one machine
    paths_printed: list[str] = []
    duration_ms: float = 0
    fixture_digest: str | None = None
    view: View | None = None
    raw: Raw | None = None


class TargetInfo(Part):
    kind: Literal["command", "checkout", "package", "stand-in"]
    command: list[str]
    names: list[str] = []  # what the CLI may call itself, with or without ".exe"
    version: str | None = None
    version_source: Literal["flag", "package.json", "self-reported"] | None = None
    commit: str | None = None
    dirty: bool = False


class Shard(Part):
    index: int
    count: int
    positions: list[int]  # of its cases, in the whole run
    plan: str  # digest of the whole run's case ids


class Selection(Part):
    filtered: bool
    cases: list[str] = []
    groups: list[str] = []
    shard: Shard | None = None


class Artifact(Part, kw_only=True):
    schema_version: str
    format_version: int | None = None  # None in the Node collector's files
    platform: str
    emulator: str | None = None
    node_version: str | None = None
    run_id: str = ""
    label: str = ""
    suite: str | None = None
    target: TargetInfo | None = None
    selection: Selection | None = None
    policy: Policy | None = None
    sequence: list[Step]
    cases: list[Record]
    baseline: list[Finding] | None = None

    @property
    def platform_name(self) -> str:
        return platforms.name(self.platform, self.emulator)

    @property
    def caveat(self) -> str:
        """What every report must say of a target that is not the real one."""
        return STAND_IN if self.target and self.target.kind == "stand-in" else ""

    @property
    def is_filtered(self) -> bool:
        return self.selection is not None and self.selection.filtered

    @property
    def shard(self) -> Shard | None:
        return self.selection.shard if self.selection else None


def refuse_mixed_targets(kinds: Mapping[str, str | None]) -> None:
    """`kinds` has each side's kind of target."""
    imitated = [side for side, kind in kinds.items() if kind == "stand-in"]
    if 0 < len(imitated) < len(kinds):
        raise ParityError(
            f"{', '.join(imitated)} ran the stand-in, and the other side a real target. Name the "
            "real target for every side."
        )
