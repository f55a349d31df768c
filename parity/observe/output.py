"""The normalizer: one stream's bytes, in each of the forms that checks need."""

import re
from collections.abc import Sequence
from typing import Any

from parity.base.files import sniff_encoding
from parity.base.jsontext import JsonError, map_strings
from parity.model.artifact import Counts
from parity.model.policy import NoiseRule, Policy
from parity.observe.documents import find_documents
from parity.observe.paths import PathNames, drop_exe
from parity.observe.redact import redact_json, redact_patterns, rules_for

# The CLI's own opening bracket is escaped only where it could pass for one of our marks.
_LOOKS_LIKE_A_MARK = re.compile(r"⟦(?=0x[0-9A-F]{2}⟧|UTF-|CR⟧|NO-EOL⟧|TEXT⟧|\[⟧)")
_NODE_WARNING = re.compile(
    r"^\(node:\d+\) (?:\[DEP\d+\] )?(?:Deprecation|Experimental)Warning: [^\n]*(?:\n|\Z)"
    r"(?:\(Use `[^`\n]+ --trace-(?:warnings|deprecation) \.\.\.` "
    r"to show where the warning was created\)\r?(?:\n|\Z))?",
    re.MULTILINE,
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def decode(data: bytes) -> str:
    encoding, _ = sniff_encoding(data)
    if encoding != "utf-8":
        try:
            return f"⟦{encoding.upper()}⟧{_escape(data.decode(encoding))}"
        except UnicodeDecodeError:
            pass
    try:
        return _escape(data.decode())
    except UnicodeDecodeError:
        text = _escape(data.decode(errors="surrogateescape"))
        return text.translate({0xDC00 + byte: f"⟦0x{byte:02X}⟧" for byte in range(0x80, 0x100)})


def _escape(text: str) -> str:
    return _LOOKS_LIKE_A_MARK.sub("⟦[⟧", text) if "⟦" in text else text


def strip_noise(text: str, stream: str, rules: Sequence[NoiseRule]) -> tuple[str, list[str]]:
    """The text without its noise, and each line that went."""
    stripped: list[str] = []
    if stream == "stderr" and "(node:" in text:
        for warning in _NODE_WARNING.findall(text):
            stripped += _LINE.findall(warning)
        text = _NODE_WARNING.sub("", text)
    if patterns := [
        re.compile(rule.pattern) for rule in rules if rule.stream in (stream, "either")
    ]:
        kept: list[str] = []
        for line in _LINE.findall(text):
            content = line.rstrip("\r\n")
            (stripped if any(p.search(content) for p in patterns) else kept).append(line)
        text = "".join(kept)
    return text, [line.rstrip("\r\n") for line in stripped]


def fold(text: str) -> str:
    """One spelling of line endings and separators."""
    return text.replace("\r\n", "\n").replace("\\", "/")


class Output:
    def __init__(
        self,
        data: bytes,
        stream: str,
        *,
        case_id: str,
        policy: Policy,
        paths: PathNames,
        names: Sequence[str] = (),
        json_mode: str = "document",
    ) -> None:
        self.text, self.noise = strip_noise(
            decode(data), stream, policy.noise if stream != "file" else ()
        )
        self._rules = rules_for(policy.redact, case_id, stream)
        self._paths, self._names = paths, names
        self._json_mode, self._json_depth = json_mode, policy.json_depth

    def counts(self) -> Counts:
        """The fingerprint: after noise is stripped, before anything is normalized."""
        return Counts(self.text.count("\r\n"), self.text.count("\\"))

    def exact(self) -> str:
        """The text with only known folders and declared redactions replaced."""
        return redact_patterns(self._paths.replace(self._json_redacted()), self._rules)

    def normalized(self) -> str:
        text = redact_patterns(self._neutral(self._json_redacted()), self._rules)
        lines = text.replace("\\", "/").split("\n")
        return "\n".join(line.rstrip(" \t") for line in lines).strip(" \t\n")

    def json(self, *, redacted: bool = True) -> Any:
        """Parsed first and normalized inside its strings, so that escapes survive."""
        text = self._json_redacted() if redacted else self.text
        rules = self._rules if redacted else ()
        documents = [value for value, _ in find_documents(text, self._json_mode, self._json_depth)]
        return map_strings(
            documents if self._json_mode == "lines" else documents[0],
            lambda string: redact_patterns(self._neutral(string), rules).replace("\\", "/"),
        )

    def _neutral(self, text: str) -> str:
        return drop_exe(self._paths.replace(text), self._names).replace("\r\n", "\n")

    def _json_redacted(self) -> str:
        if any(rule.json_path for rule in self._rules):
            for mode in dict.fromkeys((self._json_mode, "lines")):
                try:
                    spans = find_documents(self.text, mode, self._json_depth)
                except JsonError:
                    continue
                return redact_json(self.text, spans, self._rules)
        return self.text
