"""One adapter for each agent. A module here that holds an `AGENT` is all that another takes."""

import pkgutil
from importlib import import_module

from parity.features.agents.adapter import Agent


def known_agents() -> dict[str, Agent]:
    modules = (import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__))
    return {module.AGENT.name: module.AGENT for module in modules}
