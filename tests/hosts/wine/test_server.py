"""Finding Wine, and starting and stopping only its own server."""

import os
import signal
import sys

import psutil
import pytest

from parity.base.cache import cache_root
from parity.base.files import remove_tree
from tests.hosts.wine.node_cli import UNDER_WINE, node_suite
from tests.support.processes import wait_until
from tests.support.workspace import case, needs_node

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Wine is used only on Linux")


def processes_under(folder):
    return [
        process
        for process in psutil.process_iter(["environ", "name"])
        if (process.info["environ"] or {}).get("WINEPREFIX", "").startswith(str(folder))
    ]


def servers_under(folder):
    return {p.pid for p in processes_under(folder) if p.info["name"].startswith("wineserver")}


def test_without_wine_the_error_has_the_install_command(space):
    space.suite(case("any", "pass"))
    result = space.parity("collect", *UNDER_WINE, env={"PATH": str(space.temp)})
    result.expect(2, "needs Wine", "apt-get install --no-install-recommends wine wine64")


@pytest.mark.parametrize(
    ("version", "message"), [("wine-6.0.3", "needs 8 or later"), ("", "reports no version")]
)
def test_an_unfit_wine_is_refused(space, version, message):
    space.suite(case("any", "pass"))
    for name in "wine", "wineserver":
        space.write(f"bin/{name}", f"#!/bin/sh\necho {version}\n", executable=True)
    space.parity("collect", *UNDER_WINE, env={"PATH": str(space.root / "bin")}).expect(2, message)


def test_no_other_platform_can_be_imitated(space):
    space.suite(case("any", "pass"))
    space.parity("collect", "--platform", "macos").expect(2, "cannot be run from linux")


@pytest.fixture
def cold_cache(space, prefix):
    cache = space.root.parent / "cold cache é"
    cache.mkdir()
    for name in "node", "python":
        (cache / name).symlink_to(cache_root() / name)
    space.env["PARITY_CACHE"] = str(cache)
    yield cache
    remove_tree(cache)  # most of a gigabyte


@needs_node
def test_runs_share_a_new_prefix_and_the_last_one_stops_its_server(space, prefix, cold_cache):
    waits = "fs.writeFileSync(args[0], ''); idle()"
    node_suite(space, case("slow", waits, "<ROOT>/started", timeout=300), case("quick", "out('a')"))
    other_servers = servers_under(prefix.folder)
    assert other_servers
    collect = (sys.executable, "-P", "-m", "parity", "collect", *UNDER_WINE)
    with space.start(*collect, "--case", "slow") as slow:
        try:
            space.run(*collect, "--case", "quick").expect(0)
            wait_until((space.root / "started").exists, "the slow case to start")
            serving = servers_under(cold_cache)
            space.run(*collect, "--case", "quick").expect(0)
            assert servers_under(cold_cache) == serving != set()
            assert slow.poll() is None
        finally:
            os.kill(slow.pid, signal.SIGTERM)
            slow.communicate(timeout=60)
    assert slow.returncode != 0
    assert not servers_under(cold_cache)
    wait_until(lambda: not processes_under(cold_cache), "Wine's services to end")
    assert not list(cold_cache.glob("wine/*/prefix/drive_c/Temp/*"))
    assert servers_under(prefix.folder) == other_servers
