"""The secrets that this process knows of, and masking them in whatever it writes or prints."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache
from threading import Lock
from typing import Any

from parity.base.jsontext import map_strings

MASK = r"<SECRET:[^>\s]*>"
_ESCAPE = rb"\\{1,3}"  # as JSON has it, or JSON inside JSON
_ENTITIES = {"&": b"amp", "<": b"lt", ">": b"gt", '"': b"quot", "'": b"apos"}
_SHORTEST_PIECE = 4  # anything shorter is too likely to be something else


class Secrets:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by value
        self._masking: tuple[re.Pattern[bytes], list[bytes]] | None = None
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._names)

    def learn(self, variables: Iterable[tuple[str, str | None]]) -> None:
        """From pairs of a name and its value. Any thread may add to them."""
        if not (new := [(n, v) for n, v in variables if v and v.strip() and v not in self._names]):
            return
        with self._lock:
            for name, value in sorted(new):
                self._names |= dict.fromkeys((value, value.strip()), name)
            patterns, masks = [MASK.encode()], [b""]  # a mask is never masked again
            for value in sorted(self._names, key=len, reverse=True):
                mask = f"<SECRET:{self._names[value]}>"
                patterns.append(b"".join(map(_spellings, value)))
                masks.append(mask.encode())
                for codec in "utf-16-le", "utf-16-be":
                    patterns.append(re.escape(value.encode(codec, "replace")))
                    masks.append(mask.encode(codec))
            self._masking = re.compile(b"|".join(b"(%b)" % each for each in patterns)), masks

    def in_bytes(self, data: bytes, *, cut_short: bool = False) -> bytes:
        """Output that was `cut_short` may end in the start of a secret, which goes too."""
        if self._masking is None:
            return data
        pattern, masks = self._masking
        data = pattern.sub(lambda found: masks[(found.lastindex or 1) - 1] or found[0], data)
        for value, name in list(self._names.items()) if cut_short else ():
            whole = os.fsencode(value)
            for length in range(len(whole), _SHORTEST_PIECE - 1, -1):
                if data.endswith(whole[:length]):
                    return data[:-length] + f"<SECRET:{name}>".encode()
        return data

    def in_text(self, text: str) -> str:
        if self._masking is None:
            return text
        return self.in_bytes(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def in_json(self, value: Any) -> Any:
        """A number that is a secret becomes its mask, as a string."""
        if self._masking is None:
            return value
        if type(value) is int and len(digits := str(value)) >= _SHORTEST_PIECE:
            return value if (masked := self.in_text(digits)) == digits else masked
        if isinstance(value, list):
            return list(map(self.in_json, value))
        if isinstance(value, dict):
            return {self.in_text(key): self.in_json(item) for key, item in value.items()}
        return map_strings(value, self.in_text)


@cache
def _spellings(character: str) -> bytes:
    """A pattern for one character, however a URL, JSON, a string literal or HTML escapes it.

    Encoders disagree on which characters they escape, so each is matched on its own.
    """
    plain, number = character.encode(errors="surrogateescape"), ord(character)
    if plain.isalnum():
        return plain
    wide = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).encode().split()
    by_number = [
        b"".join(b"%%(?:25)?%02x" % byte for byte in plain),
        b"".join(_ESCAPE + b"u" + unit for unit in wide),
        b"".join(_ESCAPE + b"x%02x" % byte for byte in plain),
        _ESCAPE + rb"(?:x%02x|u\{%x\}|U%08x)" % (number, number, number),
        b"&#(?:0*%d|x0*%x);" % (number, number),
    ]
    forms = [b"(?i:%b)" % b"|".join(by_number), _ESCAPE + re.escape(plain)]
    if character in "\b\f\n\r\t":
        forms.append(_ESCAPE + json.dumps(character)[2].encode())
    forms += [b"&%b;" % _ENTITIES[character]] if character in _ENTITIES else []
    forms += {" ": [rb"\+|%2[Bb]"], "'": [rb"'\\''|'\"'\"'"]}.get(character, [])
    forms += filter(None, map(re.escape, {plain, character.encode("cp1252", "ignore")}))
    optional_return = _spellings("\r") + b"?" if character == "\n" else b""
    return b"%b(?:%b)" % (optional_return, b"|".join(forms))


# One for the process, so that no message can be printed by code that has not heard of a secret.
SECRETS = Secrets()
