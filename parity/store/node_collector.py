"""Reading the files of n-dx's own collector, whose format ours is a superset of."""

from typing import Any

from parity.base import jsontext
from parity.model.artifact import Writer

_ENTRY_KEYS = ("id", "fixture", "args", "expectedExitCode", "expected")


def wrote(document: dict[str, Any]) -> bool:
    return "formatVersion" not in document


def adopt(document: dict[str, Any]) -> Writer:
    """Its files have no run id and no outcomes, and keep `detail` among the comparables."""
    import hashlib

    document.setdefault("runId", hashlib.sha256(jsontext.dump(document)).hexdigest())
    for record in document["cases"]:
        record.setdefault("outcome", "signaled" if record.get("exitCode") is None else "exited")
        if isinstance(failure := record.get("comparable", {}).get("failure"), dict):
            failure.pop("detail", None)
    flags = [entry["shapeParity"] for entry in document["sequence"] if "shapeParity" in entry]
    counted = any(record.get("shape") for record in document["cases"])
    return Writer(
        "the Node collector",
        (*_ENTRY_KEYS, "shapeParity") if flags else _ENTRY_KEYS,  # its older files lack that key
        fingerprints=bool(flags) and (counted or not any(flags)),
        raw_streams=False,
    )
