"""The conditions that `vary` tries, and that a case can ask for with `variation`."""

import os
import posixpath
import re
from functools import partial

from parity.variations.locales import legacy_locale
from parity.variations.variation import Input, Surroundings, Variation

_WORD = re.compile(r"\b(?!true\b|false\b|null\b)(?<![\\<])[A-Za-z]{3,}\b")


def _time_zone(hours: int) -> dict[str, str]:
    """By name where there is a database of them, since Go and Node read no other form."""
    name = f"Etc/GMT{-hours:+d}"
    return {"TZ": name if os.path.exists(f"/usr/share/zoneinfo/{name}") else f"GMT{-hours:+d}"}


def _absolute(path: str) -> str:
    return posixpath.normpath(f"<TMPDIR>/{path}")


def _with_a_separator(path: str) -> str:
    return path if "/" in path else f"./{path}"


def _in_a_subfolder(path: str) -> str:
    return posixpath.join(posixpath.dirname(path), "new", posixpath.basename(path))


def _in_the_name(text: str, path: str) -> str:
    folder, name = posixpath.split(path)
    at = 1 + name.startswith(".")
    return posixpath.join(folder, name[:at] + text + name[at:])


def _in_a_word(letter: str, text: str) -> str:
    """The last one, which is more often a value than a keyword."""
    at = max((found.start() + 1 for found in _WORD.finditer(text)), default=None)
    return text if at is None else text[:at] + letter + text[at:]


_ALL: tuple[Variation, ...] = (
    Surroundings("spaces", "spaces in the sandbox's path", " a b", on_windows=True),
    Surroundings("symbols", "`( ) [ ] & # %` in that path", "(a)[b]&c#d%20", on_windows=True),
    Surroundings("non-ascii", "letters outside cp1252 in that path", "-é-Ł-日本", on_windows=True),
    Surroundings("long", "a path of about 200 characters", "-long" * 40, on_windows=True),
    Surroundings("link", "a path through a link, as on macOS", is_linked=True),
    Surroundings("east", "a time zone 14 hours ahead", env=lambda: _time_zone(14)),
    Surroundings("west", "a time zone 12 hours behind", env=lambda: _time_zone(-12)),
    Surroundings("locale", "a Latin-1 locale", env=legacy_locale, recodes=True),
    Surroundings("umask", "a umask of 077", umask=0o077),
    Surroundings("no-home", "a home that does not exist", has_home=False),
    Input("absolute", "absolute paths as arguments", "paths", _absolute),
    Input("separators", "each platform's own separator", "paths", _with_a_separator),
    Input("subfolder", "files in a subfolder", "paths", place=_in_a_subfolder),
    Input("spaced-name", "a space in files' names", place=partial(_in_the_name, " x")),
    Input("accented-name", "an `é` in files' names", "code_page", place=partial(_in_the_name, "é")),
    Input("crlf", "CRLF in text", "line_ending", content=partial(re.sub, "(?<!\r)\n", "\r\n")),
    Input("bom", "a BOM before text", "code_page", content=partial(re.sub, "^\ufeff?", "\ufeff")),
    Input("accent", "an `é` in a word of text", "code_page", content=partial(_in_a_word, "é")),
    Input(
        "non-cp1252",
        "an `Ł` in a word of text, whose bytes cp1252 cannot decode",
        "code_page",
        content=partial(_in_a_word, "Ł"),
    ),
)
VARIATIONS = {variation.name: variation for variation in _ALL}
PLAIN = Surroundings("", "")


def surroundings(name: str) -> Surroundings:
    found = VARIATIONS.get(name)
    return found if isinstance(found, Surroundings) else PLAIN
