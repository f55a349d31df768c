"""The server's stdout as JSON-RPC frames, and every way in which it stops being that."""

import json
import time
from collections.abc import Callable
from typing import Any

from mcp import types

from parity.base import jsontext
from parity.base.display import quote
from parity.process.background import Background
from parity.process.launch import Outcome

_SHUTDOWN_SECONDS = 2  # as the SDK's own client allows


class Breakdown(Exception):
    """The session cannot give a trustworthy answer. The message says why."""

    def __init__(self, problem: str, outcome: Outcome = "aborted", signal: str | None = None):
        super().__init__(problem)
        self.outcome, self.signal = outcome, signal


class Wire:
    def __init__(self, server: Background, timeout: float, mask: Callable[[str], str]) -> None:
        self.method = ""  # of the latest request
        self.response: dict[str, Any] = {}  # to that request, exactly as it was sent
        self._server, self._mask = server, mask
        self._deadline = time.monotonic() + timeout
        self._awaited: set[str] = set()
        self._parsed = self._searched = 0
        self._crlf_responses, self._any_crlf = 0, False

    @property
    def crlf_count(self) -> int:
        """Notifications come and go with timing, so together they count at most once."""
        return self._crlf_responses or int(self._any_crlf)

    def quote(self, value: Any) -> str:
        """Masked before it is cut, as a cut could leave half a secret."""
        return quote(jsontext.map_strings(value, self._mask))

    def send(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self.method = message.method
            self._awaited.add(str(message.id))
        frame = message.model_dump_json(by_alias=True, exclude_unset=True)
        self._server.send(frame.encode() + b"\n")

    def receive(self) -> types.JSONRPCMessage | None:
        """The next message, or None after a moment without one."""
        over, closed = self._server.is_over, self._server.stdout_closed  # before the last read
        self._check_flood()
        if time.monotonic() > self._deadline:
            rest = self._server.stdout[self._parsed :]
            unended = b"\n" not in rest and rest.decode(errors="replace")
            pending = f"; its stdout ends in {self.quote(unended)}, with no newline"
            problem = f"the server did not answer {self.method}{pending if unended else ''}"
            raise Breakdown(problem, "timed_out")
        if message := self._next_message():
            return message
        if not self._awaited and (over or closed):
            time.sleep(0.002)  # the client may yet have all that it needs
        elif over or closed:
            self._wait_for_exit()
            raise self._ending(f"before it answered {self.method}")
        else:
            self._server.pause()
        return None

    def shut_down(self, wanted_code: int) -> bool:
        """Close the server's input and hear it out. False if it stays."""
        self._server.close_input()
        left = self._wait_for_exit()
        self._check_flood()
        while self._next_message():
            pass
        rest = bytes(self._server.stdout[self._parsed :])
        # A server that stays may be in the middle of a notification.
        if rest and (left or not rest.startswith(b"{")):
            self._parse(rest)
        if left and (ending := self._server.ending) and ending.exit_code != wanted_code:
            raise self._ending("after its answer (mcp.shutdown_code)")
        return left

    def _wait_for_exit(self) -> bool:
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while not self._server.is_over and time.monotonic() < deadline:
            self._server.pause()
        return self._server.ending is not None

    def _check_flood(self) -> None:
        if self._server.flooded:
            raise Breakdown(f"the server was answering {self.method}", "output_limit")

    def _ending(self, when: str) -> Breakdown:
        if (ending := self._server.ending) is None:
            return Breakdown(f"the server closed its stdout {when}")
        if ending.outcome != "exited":
            return Breakdown(f"the server died {when}", ending.outcome, ending.signal)
        rest = self._server.stdout[self._parsed :].decode(errors="replace")
        last = f"; its stdout ends in {self.quote(rest)}, with no newline" if rest else ""
        return Breakdown(f"the server exited with code {ending.exit_code} {when}{last}")

    def _next_message(self) -> types.JSONRPCMessage | None:
        size = len(self._server.stdout)
        end = self._server.stdout.find(b"\n", self._searched, size)
        self._searched = size if end < 0 else end + 1
        if end < 0:
            return None
        line, self._parsed = bytes(self._server.stdout[self._parsed : end]), end + 1
        crlf = line.endswith(b"\r")
        message, exact = self._parse(line.removesuffix(b"\r"))
        self._any_crlf |= crlf
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            if str(message.id) not in self._awaited:
                raise Breakdown(f"the server answered no open request: {self.quote(exact)}")
            self.response = exact
            self._awaited.remove(str(message.id))
            self._crlf_responses += crlf
        return message

    def _parse(self, line: bytes) -> tuple[types.JSONRPCMessage, Any]:
        try:
            exact = jsontext.parse(line.decode())
            # The SDK gets plain floats; what is recorded keeps every digit.
            plain = json.loads(line)
            return types.jsonrpc_message_adapter.validate_python(plain, by_name=False), exact
        except UnicodeDecodeError:
            kind = "is not UTF-8"
        except jsontext.JsonError as error:
            is_banner = str(error).startswith(("is not JSON", "is empty", "has text after"))
            kind = "is not JSON-RPC" if is_banner else str(error)
        except ValueError:
            kind = "is not JSON-RPC"
        shown = self.quote(line.decode(errors="backslashreplace"))
        raise Breakdown(f"the server wrote a line to stdout that {kind}: {shown}")
