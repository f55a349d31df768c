"""Providing Node: the one on PATH if it fits, else conda-forge's, cached."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from parity.base.cache import cache_root, filled, is_filled
from parity.base.console import status
from parity.base.errors import ParityError
from parity.targets.model import Node
from parity.targets.tools import find_executable, run_tool

_CHANNEL = "conda-forge"
_OLDEST_BY_CHOICE = 22  # an older line is used only where a range demands it


def provide_node(ranges: Sequence[str], folder: Path) -> Node:
    """A Node within all the ranges. A version manager picks its Node by `folder`."""
    found = node_on_path(folder)
    return found if found and fits(found.version, ranges) else conda_node(ranges)


@cache
def node_on_path(folder: Path) -> Node | None:
    """The real executable, because a version manager's shim needs the real home."""
    if (program := find_executable("node")) is None:
        return None
    try:
        query = [program, "-p", "process.version + ' ' + process.execPath"]
        answer = run_tool(query, folder, env={"NODE_OPTIONS": ""}, announce=False)
    except ParityError:
        return None
    version, _, path = answer.strip().partition(" ")
    return Node(Path(path), version) if Path(path).is_file() else None


def fits(version: str, ranges: Sequence[str]) -> bool:
    if not any(ranges):
        return True
    import nodesemver

    for wanted in ranges:
        if wanted and nodesemver.valid_range(wanted, loose=False) is None:
            raise ParityError(f"{wanted!r} is not a range of Node versions, such as '>=22'.")
    release = version.lstrip("v").partition("-")[0]
    return all(nodesemver.satisfies(release, wanted) for wanted in ranges if wanted)


def conda_node(ranges: Sequence[str], subdir: str | None = None) -> Node:
    """Node from conda-forge, for this machine or for a conda platform such as win-64."""
    home = cache_root() / "node" / (subdir or "native")
    cached = [folder.name for folder in home.glob("*") if is_filled(folder)]
    version = _best(cached, ranges) or _best(_published(ranges, subdir), ranges)
    if version is None:
        raise ParityError(f"{_CHANNEL} has no Node {_describe(ranges)}. {_remedy(subdir)}")
    prefix = filled(home / version, lambda folder: _install(version, subdir, folder))
    windows = prefix / "node.exe"
    return Node(windows if windows.exists() else prefix / "bin" / "node", f"v{version}")


def _remedy(subdir: str | None) -> str:
    return f"It is the only source of {subdir} Node." if subdir else "Put one that fits on PATH."


def _describe(ranges: Sequence[str]) -> str:
    return " and ".join(dict.fromkeys(filter(None, ranges))) or "of any version"


def _best(versions: Iterable[str], ranges: Sequence[str]) -> str | None:
    """The newest release of the oldest long-term line that fits: the likeliest to be supported."""

    def preference(version: str) -> tuple[bool, bool, int, int, int]:
        major, minor, patch = map(int, version.split("."))
        old = major < _OLDEST_BY_CHOICE
        return bool(major % 2), old, -major if old else major, -minor, -patch

    releases = [v for v in versions if v.count(".") == 2 and v.replace(".", "").isdecimal()]
    return min((v for v in releases if fits(v, ranges)), key=preference, default=None)


def _published(ranges: Sequence[str], subdir: str | None) -> set[str]:
    import asyncio

    try:
        from rattler import Gateway, Subdir
    except ImportError:
        lack = f" for {subdir}. Run" if subdir else ", and PATH has none that fits. Install one, or"
        raise ParityError(
            f"the target needs Node {_describe(ranges)}{lack} "
            "`pip install 'cli-smoke-parity[node]'` to have it provided."
        ) from None
    platform = Subdir(subdir) if subdir else Subdir.current()
    gateway = Gateway(cache_dir=cache_root() / "conda")
    try:
        answer = asyncio.run(gateway.query([_CHANNEL], [platform], ["nodejs"], recursive=False))
    except Exception as error:  # rattler's errors share no base class
        raise ParityError(
            f"cannot get Node {_describe(ranges)} from {_CHANNEL}: {error}. {_remedy(subdir)}"
        ) from None
    return {str(record.version) for records in answer for record in records}


def _install(version: str, subdir: str | None, prefix: Path) -> None:
    import asyncio

    from rattler import Gateway, Subdir, VirtualPackage, install, solve

    platform = Subdir(subdir) if subdir else Subdir.current()
    downloads = cache_root() / "conda"

    async def fetch() -> None:
        records = await solve(
            [_CHANNEL],
            [f"nodejs=={version}"],
            gateway=Gateway(cache_dir=downloads),
            platforms=[platform, "noarch"],
            virtual_packages=None if subdir else VirtualPackage.detect(),
        )
        await install(
            records, prefix, cache_dir=downloads / "pkgs", platform=platform, show_progress=False
        )

    status(f"Installing Node {version} for {platform} from {_CHANNEL}")
    try:
        asyncio.run(fetch())
    except Exception as error:
        raise ParityError(f"cannot install Node {version}: {error}. {_remedy(subdir)}") from None
