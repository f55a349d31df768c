"""A server's answer as an exit code and stable JSON."""

from typing import Any, NamedTuple

from parity.base import jsontext

RESULT, TOOL_ERROR, PROTOCOL_ERROR = 0, 1, 2
# Per method: the key that holds the items, and the key that names each.
LISTS = {
    "tools/list": ("tools", "name"),
    "resources/list": ("resources", "uri"),
    "resources/templates/list": ("resourceTemplates", "uriTemplate"),
    "prompts/list": ("prompts", "name"),
}


class Answer(NamedTuple):
    exit_code: int
    document: dict[str, Any]

    def printed(self, crlf_count: int) -> bytes:
        """That many lines end in CRLF, so that the fingerprint counts the server's framing."""
        text = jsontext.dump(_keys_sorted(self.document), indent=True)
        return text.replace(b"\n", b"\r\n", crlf_count)


def listing(method: str, pages: list[dict[str, Any]]) -> Answer:
    key, name = LISTS[method]
    items = [_keys_sorted(item) for page in pages for item in page[key]]
    return Answer(RESULT, {key: sorted(items, key=lambda item: (item[name], jsontext.dump(item)))})


def tool_result(result: dict[str, Any]) -> Answer:
    return Answer(TOOL_ERROR if result.get("isError") else RESULT, result)


def protocol_error(error: dict[str, Any]) -> Answer:
    return Answer(PROTOCOL_ERROR, {"error": error})


def _keys_sorted(value: Any) -> Any:
    """Servers in Go and Rust serialize their maps in an order that varies."""
    if isinstance(value, dict):
        return {key: _keys_sorted(value[key]) for key in sorted(value)}
    return [_keys_sorted(item) for item in value] if isinstance(value, list) else value
