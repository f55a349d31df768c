"""The keys of a suite that only the `agents` task reads."""

from typing import Annotated, Any

from parity.base.tomlkeys import Keys, doc


class LiveServer(Keys, frozen=True):
    args: Annotated[list[str] | None, doc("In place of `agents.args`.")] = None
    env: Annotated[dict[str, str] | None, doc("In place of `agents.env`.")] = None


class AgentSettings(Keys, frozen=True):
    server: Annotated[str, doc("The name that agents know it by; else the suite's.")] = ""
    args: Annotated[list[str], doc("The arguments that make the target an MCP server.")] = []
    env: Annotated[dict[str, str], doc("The server's variables, over `defaults.env`.")] = {}
    timeout: Annotated[float, doc("Seconds for one run of one agent.", gt=0, le=1e6)] = 180
    live: Annotated[LiveServer, doc("What `--live` swaps in.")] = LiveServer()


class ToolCall(Keys, frozen=True):
    tool: Annotated[str, doc("The tool's name, as the server lists it.")] = ""
    arguments: Annotated[dict[str, Any], doc("A subset of the call's arguments.")] = {}


class ExpectedCall(ToolCall, frozen=True):
    any_of: Annotated[list[ToolCall], doc("Calls of which one will do, in place of `tool`.")] = []

    @property
    def choices(self) -> list[ToolCall]:
        return self.any_of or [self]


class LiveCase(Keys, frozen=True):
    prompt: Annotated[str | None, doc("In place of `prompt`.")] = None
    calls: Annotated[list[ExpectedCall] | None, doc("In place of `calls`.")] = None
    answer: Annotated[list[str] | None, doc("In place of `answer`.")] = None


class AgentCase(Keys, frozen=True):
    id: Annotated[str, doc("Letters, digits, `.`, `_` and `-`.")]
    prompt: Annotated[str, doc("What the agent is asked.")]
    calls: Annotated[list[ExpectedCall], doc("Calls that must succeed, in any order.")] = []
    never: Annotated[list[str], doc("Tools that the agent must not try.")] = []
    answer: Annotated[list[str], doc("Regexes that must each match in the final answer.")] = []
    fixture: Annotated[str, doc("The fixture in the server's sandbox.")] = "none"
    before: Annotated[list[list[str]], doc("CLI arguments to run before the server starts.")] = []
    live: Annotated[LiveCase, doc("What `--live` swaps in.")] = LiveCase()
