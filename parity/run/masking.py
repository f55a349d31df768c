"""Keeping secrets out of a raw record."""

from msgspec.structs import replace

from parity.base.secrets import SECRETS
from parity.model.artifact import Data, Record


def masked(record: Record) -> Record:
    """A record that has not been observed yet, without the secrets that are known by now."""
    if not SECRETS or (raw := record.raw) is None:
        return record
    stdout, stderr = (_data(data, record.outcome != "exited") for data in (raw.stdout, raw.stderr))
    texts = ("problems", "folders", "calls", "variables")
    raw = replace(
        raw,
        stdout=stdout,
        stderr=stderr,
        terminal=raw.terminal and _data(raw.terminal, cut_short=True),
        files=raw.files and _files(raw.files),
        sought={SECRETS.in_text(path): _files(found) for path, found in raw.sought.items()},
        **{name: SECRETS.in_json(getattr(raw, name)) for name in texts},
    )
    return replace(
        record, args=SECRETS.in_json(record.args), logs=SECRETS.in_json(record.logs), raw=raw
    )


def _data(data: Data, cut_short: bool = False) -> Data:
    held = Data.of(SECRETS.in_bytes(data.to_bytes(), cut_short=cut_short))
    return replace(data, text=held.text, base64=held.base64)


def _files(files: dict[str, Data]) -> dict[str, Data]:
    return {SECRETS.in_text(name): _data(data) for name, data in files.items()}
