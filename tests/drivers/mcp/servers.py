"""The commands that start the test servers, and cases for them."""

import sys
from pathlib import Path

from tests.support.workspace import case

PLAIN = [sys.executable, "-I", "-S", str(Path(__file__).with_name("plain_server.py"))]
SDK = [sys.executable, "-I", str(Path(__file__).with_name("sdk_server.py"))]
ECHO = {"tool": "echo"}
TOOLS = {"method": "tools/list"}


def call(case_id, hooks="", **keys):
    """A case that calls the plain server's tool, with some of its hooks replaced."""
    return case(case_id, hooks, **{"mcp": ECHO} | keys)


def findings(result, case_id):
    """The lines of the report that are findings on the case."""
    starts = tuple(f"{case_id}{after}" for after in " .")
    return [line for line in result.out.splitlines() if line.partition(":")[2].startswith(starts)]
