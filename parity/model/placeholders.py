"""The placeholders that a suite may write in arguments, paths and expectations."""

import re
from collections.abc import Mapping
from typing import Any

from parity.base.jsontext import map_strings

VERSION = "<VERSION>"
# The private folders of a sandbox, by placeholder.
SANDBOX_FOLDERS = {
    "<TMPDIR>": "work",
    "<HOME>": "home",
    "<CONFIG>": "config",
    "<CACHE>": "cache",
    "<DATA>": "data",
    "<TEMP>": "temp",
}
VARIABLE = re.compile(r"<var:([\w-]+)>")
_ANY = re.compile(r"<(?:[A-Z]+|var:[\w-]+)>")


def variable(name: str) -> str:
    return f"<var:{name}>"


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace the known placeholders in one pass, so a value is never expanded again."""
    return _ANY.sub(lambda found: values.get(found[0], found[0]), text) if "<" in text else text


def fill_all(value: Any, values: Mapping[str, str]) -> Any:
    return map_strings(value, lambda text: fill(text, values))
