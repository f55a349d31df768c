"""The normalizer: one stream's bytes, in each of the forms that checks need."""

from collections.abc import Sequence
from typing import Any

from parity.artifact.model import Counts
from parity.jsontext import JsonError, map_strings
from parity.observe.decode import decode
from parity.observe.documents import find_documents
from parity.observe.noise import strip_noise
from parity.observe.paths import PathNames, drop_exe
from parity.observe.redact import redact_json, redact_patterns, rules_for
from parity.policy import Policy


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
