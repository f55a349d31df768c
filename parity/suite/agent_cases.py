"""The keys of a suite that only the `agents` task reads."""

from typing import Annotated

from parity.policy import doc
from parity.schema import Table


class AgentSettings(Table, frozen=True):
    server: Annotated[str, doc("The name that the server is registered under.")] = ""


class AgentCase(Table, frozen=True):
    id: Annotated[str, doc("Letters, digits, `.`, `_` and `-`.")]
    prompt: Annotated[str, doc("What the agent is asked.")]
