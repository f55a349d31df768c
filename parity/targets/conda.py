"""Interpreters from conda-forge, for this machine or for Windows, each installed once."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from parity.base.cache import cache_root, filled, is_filled
from parity.base.console import status
from parity.base.errors import ParityError

_CHANNEL = "conda-forge"


class Wanted(NamedTuple):
    name: str  # as people call it
    package: str
    description: str  # of the versions that would do
    choose: Callable[[Iterable[str]], str | None]  # the best of these versions, if any will do
    subdir: str | None = None  # a conda platform such as win-64; else this machine's

    def refusal(self, problem: str) -> ParityError:
        only_source = f"It is the only source of {self.subdir} {self.name}."
        return ParityError(
            f"{problem}. {only_source if self.subdir else 'Put one that fits on PATH.'}"
        )


def from_conda(wanted: Wanted) -> Path:
    """Its prefix, whose name is its version."""
    home = cache_root() / wanted.name.lower() / (wanted.subdir or "native")
    cached = [folder.name for folder in home.glob("*") if is_filled(folder)]
    if (version := wanted.choose(cached) or wanted.choose(_published(wanted))) is None:
        raise wanted.refusal(f"{_CHANNEL} has no {wanted.name} {wanted.description}")
    return filled(home / version, lambda prefix: _install(wanted, version, prefix))


def conda_python(minor: str, subdir: str | None = None) -> Path:
    """The prefix of its newest release."""

    def newest(versions: Iterable[str]) -> str | None:
        parts = (version.rpartition(".") for version in versions)
        patches = [int(patch) for line, _, patch in parts if line == minor and patch.isdecimal()]
        return f"{minor}.{max(patches)}" if patches else None

    return from_conda(Wanted("Python", "python", minor, newest, subdir))


def _published(wanted: Wanted) -> set[str]:
    import asyncio

    from rattler import Gateway, Subdir

    platform = Subdir(wanted.subdir) if wanted.subdir else Subdir.current()
    gateway = Gateway(cache_dir=cache_root() / "conda")
    try:
        found = asyncio.run(
            gateway.query([_CHANNEL], [platform], [wanted.package], recursive=False)
        )
    except Exception as error:  # rattler's errors share no base class
        what = f"{wanted.name} {wanted.description}"
        raise wanted.refusal(f"cannot get {what} from {_CHANNEL}: {error}") from None
    return {str(record.version) for records in found for record in records}


def _install(wanted: Wanted, version: str, prefix: Path) -> None:
    import asyncio

    from rattler import Gateway, Subdir, VirtualPackage, install, solve

    platform = Subdir(wanted.subdir) if wanted.subdir else Subdir.current()
    downloads = cache_root() / "conda"

    async def fetch() -> None:
        records = await solve(
            [_CHANNEL],
            [f"{wanted.package}=={version}"],
            gateway=Gateway(cache_dir=downloads),
            platforms=[platform, "noarch"],
            virtual_packages=None if wanted.subdir else VirtualPackage.detect(),
        )
        await install(
            records, prefix, cache_dir=downloads / "pkgs", platform=platform, show_progress=False
        )

    status(f"Installing {wanted.name} {version} for {platform} from {_CHANNEL}")
    try:
        asyncio.run(fetch())
    except Exception as error:
        raise wanted.refusal(f"cannot install {wanted.name} {version}: {error}") from None
