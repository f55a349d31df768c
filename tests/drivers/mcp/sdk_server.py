"""A server built with the Python SDK."""

from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

app = MCPServer("sums")


@app.tool()
def divide(a: float, b: float) -> float:
    """Divide a by b."""
    if not b:
        raise ToolError("b is zero")
    return a / b


@app.tool()
def append(path: str, text: str) -> str:
    """Append to a file, and return all of it."""
    with open(path, "a") as file:
        file.write(text)
    return Path(path).read_text()


@app.resource("sums://pi")
def pi() -> str:
    return "3.14"


@app.resource("sums://square/{number}")
def square(number: int) -> str:
    return str(number**2)


@app.prompt()
def explain(topic: str) -> str:
    return f"Explain {topic}."


app.run()
