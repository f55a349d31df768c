"""Reading package.json."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from parity.errors import ParityError
from parity.files import read_text


class Manifest(NamedTuple):
    folder: Path
    fields: dict[str, Any]

    def text(self, *keys: str) -> str:
        value: Any = self.fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""

    @property
    def bins(self) -> dict[str, Path]:
        declared = self.fields.get("bin")
        if isinstance(declared, str):
            declared = {self.text("name").rpartition("/")[2]: declared}
        if not isinstance(declared, dict):
            return {}
        return {name: self.folder / str(path) for name, path in declared.items()}


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / "package.json"
    if not path.is_file():
        return None
    try:
        fields = json.loads(read_text(path, "manifest"))
    except json.JSONDecodeError as error:
        raise ParityError(f"{path} is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise ParityError(f"{path} is not a JSON object.")
    return Manifest(folder, fields)


def nearest_manifest(file: Path, top: Path | None = None) -> Manifest | None:
    """The closest package.json above the file that has a version, no higher than `top`."""
    for folder in file.parents:
        if (manifest := read_manifest(folder)) and manifest.text("version"):
            return manifest
        if folder == top:
            break
    return None


def owning_manifest(file: Path) -> Manifest | None:
    """The package that declares the file as one of its commands."""
    real = file.resolve()
    try:
        manifest = nearest_manifest(real)
    except ParityError:
        return None  # some other project's broken file, higher up
    if manifest and any(path.resolve() == real for path in manifest.bins.values()):
        return manifest
    return None
