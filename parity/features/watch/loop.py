"""Each run is a process of its own, so that nothing of an earlier one can go stale in it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from parity.base import platforms
from parity.base.console import status
from parity.base.errors import NOT_CHECKED
from parity.base.flags import Flag
from parity.base.trees import source_stamps
from parity.hosts import open_host
from parity.process.leftovers import private_folder
from parity.suite.project import find_project, locate_suite

_POLL_SECONDS = 0.3


def watch(task: str, flags: Sequence[Flag], given: Mapping[str, Any]) -> int:
    """Gives the exit code of the last whole run."""
    project, code = find_project(), NOT_CHECKED
    folders = {project.root, locate_suite(project, given.get("suite")).parent}
    folders |= {Path(given["checkout"]).absolute()} if given.get("checkout") else set()
    written = {
        str(Path(given[f.name]).resolve()) for f in flags if f.kind is Path and given.get(f.name)
    }

    def state() -> dict[str, str]:
        stamps = (source_stamps(folder)[0].items() for folder in folders)
        return {name: stamp for each in stamps for name, stamp in each if name not in written}

    with ExitStack() as held, suppress(KeyboardInterrupt):
        if task == "cross" or platforms.needs_wine(given.get("platform")):
            held.enter_context(open_host(platforms.WINE)).connect()
        report = Path(given.get("json") or held.enter_context(private_folder()) / "report.json")
        options = {**given, "json": report, "watch": False}
        failed: list[str] = []
        while True:
            before, code = state(), NOT_CHECKED
            if failed and not (given.get("output") or given.get("shard")):
                code = _run(task, flags, options | {"case": failed, "group": []})
            if code != 1:  # else they still fail, which is what there is to know
                code = _run(task, flags, options)
            failed = _failed_cases(report)
            status("Watching for changes. Ctrl-C ends.")
            while state() == before:
                time.sleep(_POLL_SECONDS)
    return code


def _run(task: str, flags: Sequence[Flag], given: Mapping[str, Any]) -> int:
    words = [sys.executable, "-P", "-m", "parity", task]
    for flag in (flag for flag in flags if given.get(flag.name)):
        values = given[flag.name] if flag.kind is list else [given[flag.name]]
        words += [flag.spelling] if flag.kind is bool else [f"{flag.spelling}={v}" for v in values]
    with subprocess.Popen(words) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            if os.name != "nt":  # there it has had the same Ctrl-C
                process.terminate()
            process.wait()
            raise


def _failed_cases(report: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return [
            case["id"] for case in json.loads(report.read_bytes())["cases"] if not case["passed"]
        ]
    return []
