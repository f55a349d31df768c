"""Values from a step's output, for the later steps of its chain."""

import re

from parity.base import jsontext
from parity.base.jsontext import JsonError
from parity.base.regexes import Regex
from parity.base.secrets import SECRETS
from parity.model.case import Case, TextCapture, variable
from parity.observe.documents import find_documents, find_json
from parity.observe.output import decode
from parity.process.launch import Finished, Problem


def captured(case: Case, done: Finished, depth: int, problems: list[Problem]) -> dict[str, str]:
    """The first match of each, for later steps. One that finds nothing is a problem."""
    paths = {name: path for name, path in case.capture.items() if isinstance(path, str)}
    values = _from_json(case, paths, done.stdout, depth, problems) if paths else {}
    for name, source in case.capture.items():
        if isinstance(source, TextCapture):
            text = decode(getattr(done, source.stream)).replace("\r\n", "\n")
            found = Regex(f"capture.{name}", source.pattern, len(text), re.MULTILINE).search(text)
            groups = (found.groups() or [found[0]]) if found else ()
            if (value := next((group for group in groups if group), None)) is None:
                problem = f"capture.{name}: {source.pattern!r} finds nothing in {source.stream}"
                problems.append(Problem("result", problem))
            else:
                values[variable(name)] = value
    return values


def _from_json(
    case: Case, paths: dict[str, str], stdout: bytes, depth: int, problems: list[Problem]
) -> dict[str, str]:
    try:
        spans = find_documents(decode(stdout), case.json, depth)
    except JsonError:
        # The error quotes a piece of the text, which could be a piece of a secret.
        reason = "is not JSON"
        try:
            find_documents(decode(SECRETS.in_bytes(stdout)), case.json, depth)
        except JsonError as error:
            reason = str(error)
        problems.append(Problem("result", f"nothing could be captured: stdout {reason}"))
        return {}
    document = [value for value, _ in spans] if case.json == "lines" else spans[0][0]
    values = {}
    for name, path in paths.items():
        found = next((v for _, v in find_json(path, document) if v is not None), None)
        if found is None:
            problems.append(Problem("result", f"capture.{name}: {path} finds no value in stdout"))
        else:
            values[variable(name)] = (
                found if isinstance(found, str) else jsontext.dump(found).decode()
            )
    return values
