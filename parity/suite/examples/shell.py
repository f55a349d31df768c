"""The few forms of a shell line that pages use, read without a shell."""

import re
import shlex
from typing import NamedTuple

_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\|&;<>()`])+"""
_TOKEN = re.compile(rf"\s*(?:#.*|(2>&1|2?>>?|<<|<|\|(?!\|))|({_WORD}))", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|\\.|("(?:\\.|[^"\\])*")""", re.DOTALL)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
HOME = "\0"  # stands for a leading `~`


class Simple(NamedTuple):
    """One command of a pipeline."""

    env: dict[str, str]
    words: list[str]
    redirects: dict[str, str]  # by operator


def is_unfinished(line: str) -> bool:
    """It ends in a backslash or a pipe, or inside quotes."""
    rest = re.sub(r"(?:^|\s)#.*", "", _QUOTED.sub("", line))
    return rest.rstrip(" ").endswith(("\\", "|")) or "'" in rest or '"' in rest


def pipeline_of(line: str) -> list[Simple] | None:
    """None where only a shell could tell what it means."""
    line, position, operator = re.sub(r"\\\n", "", line).strip(), 0, ""
    commands = [Simple({}, [], {})]
    while position < len(line):
        if (token := _TOKEN.match(line, position)) is None or (operator and not token[2]):
            return None
        position, current = token.end(), commands[-1]
        if token[1] == "|":
            commands.append(Simple({}, [], {}))
        elif token[1]:
            operator = token[1] * (token[1] != "2>&1")
        elif token[2]:
            if (word := _unquoted(token[2])) is None:
                return None
            if operator:
                current.redirects[operator], operator = word, ""
            elif not current.words and (found := _ASSIGNMENT.fullmatch(word)):
                current.env[found[1]] = found[2]
            else:
                current.words.append(word)
    return None if operator or not all(each.words for each in commands) else commands


def _unquoted(word: str) -> str | None:
    in_doubles = "".join(re.sub(r"\\.", "", each) for each in _QUOTED.findall(word))
    bare = _QUOTED.sub("", word)
    if re.search(r"`|\$[\w({?@*#!$]", in_doubles) or re.search(r"[$*?\[]|\{.*,.*\}", bare):
        return None
    word = _QUOTED.sub(lambda q: re.sub(r"\\([$`])|(\\.)", r"\1\2", q[0]) if q[1] else q[0], word)
    return shlex.split(re.sub(r"^~(?=/|\Z)", HOME, word))[0]
