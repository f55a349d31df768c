"""Which distributions a Python target needs on Windows, from those that it has here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from parity.base.errors import ParityError
from parity.targets.runtimes.python.installed import Distribution, Inventory, canonical

_WINDOWS = {
    "os_name": "nt",
    "sys_platform": "win32",
    "platform_system": "Windows",
    "platform_machine": "AMD64",
}
_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.M
)


class Needs(NamedTuple):
    copied: list[Distribution]  # so that both platforms run the very same files
    fetched: list[str]  # requirements
    pins: list[str]  # the versions that this machine has


def needs_of(installed: Inventory, own: Sequence[str], wanted: Iterable[str]) -> Needs:
    """`own` names the CLI's distributions, and `wanted` holds any further requirements."""
    copied: dict[str, Distribution] = {}
    fetched: set[str] = set()
    seen: set[tuple[str, str]] = set()  # names and extras
    waiting = [(line, "") for line in (*own, *wanted, *_plug_ins(installed, own))]
    for line, extra in waiting:
        if (requirement := applicable(line, installed, _WINDOWS | {"extra": extra})) is None:
            continue
        name, found = canonical(requirement.name), installed.named(requirement.name)
        if found and found.is_pure and (found.origin or name in map(canonical, own)):
            copied[name] = found
            for each in {"", *requirement.extras} - {e for n, e in seen if n == name}:
                seen.add((name, each))
                waiting += [(needed, each) for needed in found.requires]
        elif found and found.origin:
            raise ParityError(
                f"{found.name} has compiled code, and was built for this machine from "
                f"{found.origin.get('url')}. Under Wine it needs a Windows wheel: test a release "
                "with --package."
            )
        else:
            requirement.marker = None
            fetched.add(str(requirement))
    from_index = (d for d in installed.distributions if d.name and d is installed.named(d.name))
    pins = [f"{d.name}=={d.version.partition('+')[0]}" for d in from_index if not d.origin]
    return Needs(list(copied.values()), sorted(fetched), sorted(pins))


def applicable(line: str, installed: Inventory, system: dict[str, str]) -> Requirement | None:
    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        raise ParityError(f"{line!r} is not a requirement, such as 'attrs<24'.") from None
    version = installed.version
    python = {"python_full_version": version, "python_version": version.rpartition(".")[0]}
    applies = requirement.marker is None or requirement.marker.evaluate(python | system)
    return requirement if applies else None


def _plug_ins(installed: Inventory, own: Sequence[str]) -> Iterator[str]:
    """Nothing requires them, but they change what the CLI does."""
    names = {canonical(name) for name in own}
    for found in installed.distributions:
        if any(canonical(group.partition(".")[0]) in names for group, _ in found.entry_points):
            yield found.name


def imported_by(script: Path, home: Path) -> set[str]:
    """The top-level modules that a script or a package imports, also through its neighbours."""
    names: set[str] = set()
    files = [script] if script.is_file() else list(script.rglob("*.py"))
    for file in files:
        for single, several in _IMPORT.findall(file.read_bytes()):
            for name in {*re.findall(r"(?:^|,)\s*(\w+)", (single or several).decode())} - names:
                names.add(name)
                files += [*home.glob(f"{name}.py"), *home.glob(f"{name}/**/*.py")]
    return {
        name for name in names if not ((home / name).is_dir() or (home / f"{name}.py").exists())
    }
