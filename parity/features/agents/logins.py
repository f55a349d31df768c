"""An agent's logins, lent to each run and masked in all that a run leaves."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from parity.base.errors import ParityError
from parity.features.agents.adapter import Agent
from parity.features.agents.sandbox import AgentSandbox
from parity.model.case import Case
from parity.run.secrets import Secrets

# In JSON or in NAME=VALUE lines. Shorter values are words such as "oauth".
_TOKEN = re.compile(r""":\s*"([^"\s]{12,})"|^[\w ]+=["']?([^"'\s]{12,})""", re.MULTILINE)
_SHORTEST_KEY = 8


class Logins:
    """Held in memory between runs. The user's own files are only ever read."""

    def __init__(self, agent: Agent, keys: Mapping[str, str]) -> None:
        self.refreshed = False
        self._agent = agent
        self._files: dict[str, bytes] = {}
        self._secrets = {
            name: value
            for name, value in keys.items()
            if len(value) >= _SHORTEST_KEY and not name.endswith("_URL")
        }
        for name, source in agent.logins(Path.home(), os.environ).items():
            try:
                if source.is_file():
                    self._hold(name, agent.read_login(source))
            except OSError as error:
                reason = error.strerror or error
                raise ParityError(f"cannot read the login {source}: {reason}.") from None

    def lend(self, sandbox: AgentSandbox) -> None:
        for name, content in self._files.items():
            sandbox.write(name, content)

    def take_back(self, sandbox: AgentSandbox) -> None:
        """A refresh can void the old token, so the next run needs the new one."""
        for name, lent in list(self._files.items()):
            with contextlib.suppress(OSError):  # an agent that was ended may leave it damaged
                if content := self._agent.read_login(sandbox.home / name):
                    self.refreshed |= not _tokens(lent) <= _tokens(content)
                    self._hold(name, content)

    def masks(self, others: Iterable[Case]) -> Secrets:
        return Secrets([*others, Case("logins", env=self._secrets, secret_env=[*self._secrets])])

    def _hold(self, name: str, content: bytes) -> None:
        self._files[name] = content
        for token in sorted(_tokens(content) - set(self._secrets.values())):
            self._secrets[f"LOGIN_{len(self._secrets) + 1}"] = token


def _tokens(content: bytes) -> set[str]:
    found = {a or b for a, b in _TOKEN.findall(content.decode(errors="replace"))}
    return {token for token in found if not token.startswith(("http://", "https://"))}
