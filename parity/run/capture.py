"""Values from a step's output, for the later steps of its chain."""

from parity.base import jsontext
from parity.base.jsontext import JsonError
from parity.base.secrets import SECRETS
from parity.model.case import Case, variable
from parity.observe.documents import find_documents, find_json
from parity.observe.output import decode
from parity.process.launch import Problem


def captured(case: Case, stdout: bytes, depth: int, problems: list[Problem]) -> dict[str, str]:
    """The first match of each path, for later steps. One that finds nothing is a problem."""
    if not case.capture:
        return {}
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
    for name, path in case.capture.items():
        found = next((v for _, v in find_json(path, document) if v is not None), None)
        if found is None:
            problems.append(Problem("result", f"capture.{name}: {path} finds no value in stdout"))
        else:
            values[variable(name)] = (
                found if isinstance(found, str) else jsontext.dump(found).decode()
            )
    return values
