"""A project in which real agents run: an empty home, dummy logins, and no network but loopback."""

import json
import shutil
import sys
from pathlib import Path

from tests.features.agents.quotes import DATABASE, log_in, log_in_to_database
from tests.features.agents.real.install import installed, node_folder
from tests.support.workspace import REPO, Workspace

KEY = "dummy-key-0123456789"


class Lab(Workspace):
    def __init__(self, folder, *agents):
        super().__init__(folder)
        self.home, self._log = folder / "home", folder / "model.jsonl"
        log_in(self.home)
        # No system folder is on PATH, so no agent of this machine's can be found.
        links = {Path("tools", "sh"): shutil.which("sh")}
        links |= {Path("tools", name): node_folder() / name for name in ("node", "npm", "npx")}
        links |= {Path(name, name.rstrip("12")): installed(name) for name in agents}
        for link, program in links.items():
            (folder / link.parent).mkdir(exist_ok=True)
            (folder / link).symlink_to(program)
        self.env = {
            "PATH": ":".join(str(folder / name) for name in (*agents, "tools")),
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "PYTHONPATH": str(REPO),
            "PARITY_CACHE": str(folder / "cache"),
            "PARITY_MODEL_KEY": KEY,
        }
        if "opencode2" in agents:  # it has to make its own database
            listing = self.offline(installed("opencode2"), "auth", "list", "--standalone")
            self.run(*listing, env={"TMPDIR": str(folder)}).expect(0)
            log_in_to_database(self.home / DATABASE)

    def offline(self, *command):
        return [
            *(shutil.which("unshare"), "--map-root-user", "--net"),
            *(sys.executable, Path(__file__).with_name("offline.py"), self._log),
            *command,
        ]

    def command(self, *args):
        model = "--base-url", "http://127.0.0.1:8400", "--model", "scripted"
        return self.offline(sys.executable, "-P", "-m", "parity", "agents", *model, *args)

    def agents(self, *args):
        return self.run(*self.command(*args), timeout=1800)

    def requests(self):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return [json.loads(line) for line in lines]
