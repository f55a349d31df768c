"""A CLI that is ready to start."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Node:
    path: Path
    version: str  # as Node prints it: v22.1.0


@dataclass(frozen=True)
class Target:
    kind: Literal["command", "checkout", "package", "stand-in"]
    argv: tuple[str, ...]
    root: Path  # <ROOT>
    node: Node | None = None
    node_ranges: tuple[str, ...] = ()  # what any other Node for it must satisfy
    package: Path | None = None  # <PACKAGE>: the folder of the CLI's own package.json
    names: tuple[str, ...] = ()  # what the CLI may call itself
    path_first: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    home_links: tuple[str, ...] = ()  # folders of the real home that a shim cannot start without
    commit: str | None = None
    dirty: bool = False

    @property
    def folders(self) -> dict[str, Path]:
        separate = self.package is not None and not self.package.is_relative_to(self.root)
        in_modules = self.package is not None and "node_modules" in self.package.parts
        package = {"<PACKAGE>": self.package} if self.package and (separate or in_modules) else {}
        return {"<ROOT>": self.root} | package
