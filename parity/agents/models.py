"""Which model each agent uses, and where it is."""

import os
from collections.abc import Sequence
from urllib.parse import urlsplit

from parity.agents.adapter import Endpoint
from parity.agents.adapters import known_agents
from parity.agents.installed import agents_named
from parity.errors import ParityError

KEY_VARIABLE = "PARITY_MODEL_KEY"


def chosen_models(flags: Sequence[str]) -> dict[str, str]:
    """By agent. `AGENT=MODEL` wins over a bare `MODEL`."""
    models: dict[str, str] = {}
    for flag in sorted(flags, key=lambda flag: "=" in flag):
        name, equals, model = flag.partition("=")
        if equals and not model.strip():
            raise ParityError(f"--model {flag!r} names no model.")
        named = agents_named(name, "--model") if equals else known_agents().values()
        models |= {agent.name: model or flag for agent in named}
    return models


def endpoint_at(url: str | None) -> Endpoint | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.username or parts.password:
        raise ParityError(
            f"--base-url holds a login, which reports would show. Use {KEY_VARIABLE}."
        )
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ParityError(f"--base-url {url!r} is not an http or https address.")
    # Always a key: without one, an agent could offer the user's login in its place.
    return Endpoint(url.rstrip("/").removesuffix("/v1"), os.environ.get(KEY_VARIABLE) or "none")
