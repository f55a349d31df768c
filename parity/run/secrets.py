"""Masking the values of `secret_env` before anything is recorded."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, quote_plus

from parity.base.jsontext import map_strings
from parity.model.case import Case
from parity.suite.model import Suite


class Secrets:
    def __init__(self, cases: Iterable[Case]) -> None:
        declared = {
            (name, value)
            for case in cases
            for name in case.secret_env
            for value in (os.environ.get(name), case.env.get(name))
            if value and value.strip()
        }
        self._masks: dict[bytes, bytes] = {}
        for name, value in sorted(declared):
            for form in _forms(value):
                self._masks[os.fsencode(form)] = f"<SECRET:{name}>".encode()
            for encoding in ("utf-16-le", "utf-16-be"):
                self._masks[value.encode(encoding, "replace")] = f"<SECRET:{name}>".encode(encoding)
        longest_first = sorted(self._masks, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)))
        self.longest = max(map(len, self._masks), default=0)

    @classmethod
    def of(cls, suite: Suite) -> Self:
        return cls([*suite.cases, suite.bare_case])

    def in_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda m: self._masks[m[0]], data) if self._masks else data

    def in_text(self, text: str) -> str:
        return self.in_bytes(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def in_json(self, value: Any) -> Any:
        return map_strings(value, self.in_text) if self._masks else value

    def in_folder(self, folder: Path) -> None:
        for path in folder.rglob("*") if self._masks else ():
            if path.is_file() and not path.is_symlink():
                data = path.read_bytes()
                if (masked := self.in_bytes(data)) != data:
                    path.chmod(0o600)
                    path.write_bytes(masked)


def _forms(value: str) -> set[str]:
    """As it is, and as a CLI might print it: trimmed, inside JSON, or inside a URL."""
    forms = set()
    for plain in (value, value.strip(), value.replace("\n", "\r\n")):
        escaped = json.dumps(plain)[1:-1]
        forms |= {plain, escaped, escaped.replace("/", "\\/")}
        forms.add(json.dumps(plain, ensure_ascii=False)[1:-1])
        raw = os.fsencode(plain)
        forms |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    return forms
