"""A JSON Schema for suite files, with which an editor completes and checks keys."""

from typing import Any

import msgspec

from parity.base import jsontext
from parity.expectations import CaseKeys
from parity.suite.model import SuiteFile

SCHEMA_FILE = "suite.schema.json"  # beside the suites


def schema_text() -> str:
    (_, case), parts = msgspec.json.schema_components(
        [SuiteFile, CaseKeys], ref_template="#/definitions/{name}"
    )
    some_keys = {"$ref": "#/definitions/SomeCaseKeys"}
    whole = parts["CaseKeys"]
    for name in "per_format", "per_platform":
        whole["properties"][name]["additionalProperties"] = some_keys
    parts["SomeCaseKeys"] = whole | {"required": []}
    keys = parts["SuiteFile"]["properties"]
    keys["case"]["items"], keys["example"]["additionalProperties"] = case, some_keys
    keys["defaults"] = some_keys
    head = {"$schema": "http://json-schema.org/draft-07/schema#", **parts.pop("SuiteFile")}
    return (
        jsontext.dump(_plain(head | {"definitions": parts}), indent=True).decode().rstrip() + "\n"
    )


def _plain(value: Any, *, is_schema: bool = True) -> Any:
    """Without the names of our classes, or defaults, which TOML cannot always write."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _plain(item, is_schema=not is_schema or key not in ("properties", "definitions"))
        for key, item in value.items()
        if not (is_schema and key in ("title", "default"))
    }
