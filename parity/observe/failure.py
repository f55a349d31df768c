"""Reading a failure's code and detail."""

import re
from collections.abc import Mapping

from parity.artifact.model import Failure
from parity.jsontext import JsonError
from parity.observe.documents import find_documents
from parity.observe.redact import find_json
from parity.policy import ErrorRule

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def read_failure(
    rule: ErrorRule, texts: Mapping[str, str], normalized: Mapping[str, str], max_depth: int
) -> Failure | None:
    """The first code that the rule finds. JSON is read from `texts`, whose escapes are whole."""
    for stream in ("stderr", "stdout") if rule.stream == "either" else (rule.stream,):
        if rule.json_path and (code := _json_code(rule.json_path, texts[stream], max_depth)):
            return Failure(code, normalized[stream][:2000])
        text = _COLOUR.sub("", normalized[stream])
        if rule.pattern and (match := re.search(rule.pattern, text, re.MULTILINE)):
            groups = match.groupdict()
            code = groups.get("code") or next(filter(None, match.groups()), None)
            if code:
                detail = groups.get("detail") or text[match.end() :].partition("\n")[0]
                return Failure(code, detail.strip())
    return None


def _json_code(path: str, text: str, max_depth: int) -> str | None:
    for mode in ("lines", "embedded"):
        try:
            documents = find_documents(text, mode, max_depth)
        except JsonError:
            continue
        for document, _ in documents:
            for _, value in find_json(path, document):
                if isinstance(value, str | int) and not isinstance(value, bool):
                    return str(value)
    return None
