"""A project whose PATH holds only replays of agents, and whose home only dummy logins."""

import json
import os
import sys
from pathlib import Path

from parity.base.commandline import join
from tests.features.agents import quotes
from tests.support.workspace import WINDOWS, Workspace

RECORDINGS = {
    path.stem: json.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("recordings").glob("*.json"))
}
_NEEDED = ("PYTHONPATH", "PYTHONIOENCODING", "PARITY_CACHE", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT")


class Replays(Workspace):
    def __init__(self, folder):
        super().__init__(folder)
        self.home, self._folder = folder / "home", folder
        quotes.log_in(self.home)
        quotes.log_in_to_database(self.home / quotes.DATABASE)
        self.env = {name: self.env[name] for name in _NEEDED if name in self.env}
        self.env |= {"HOME": str(self.home), "USERPROFILE": str(self.home), "PATH": ""}
        self.told = folder / "told.jsonl"

    def install(self, *agents):
        replay = str(Path(__file__).with_name("replay.py"))
        for agent in agents:
            self.program(agent.rstrip("12"), [sys.executable, "-I", "-S", replay, agent])
        return self

    def program(self, name, command):
        """A program at the end of PATH, in a folder of its own."""
        folders = list(filter(None, self.env["PATH"].split(os.pathsep)))
        folder = self._folder / f"bin{len(folders)}"
        if WINDOWS:
            self.write(folder / f"{name}.cmd", f"@{join(command)} %*\r\n")
        else:
            self.write(folder / name, f'#!/bin/sh\nexec {join(command)} "$@"\n', executable=True)
        self.env["PATH"] = os.pathsep.join([*folders, str(folder)])

    def cases(self, *tables, **env):
        self.suite(quotes.settings(**env), *tables, command=quotes.SERVER)

    def agents(self, *args, **options):
        return self.parity("agents", *args, **options)

    def tellings(self):
        """What each replay that was prompted with `tell` saw."""
        return [json.loads(line) for line in self.told.read_text().splitlines()]


def replayed(case_id, prompt, **keys):
    return quotes.agent_case(case_id, prompt, **keys or {"calls": [quotes.QUOTE]})
