"""Values that a chain's step hands to the steps after it."""

from parity import jsontext
from parity.observe.decode import decode
from parity.observe.documents import find_documents
from parity.observe.redact import find_json
from parity.policy import Policy
from parity.run.launch import Finished
from parity.suite.model import Case
from parity.suite.placeholders import variable


def captured_values(case: Case, finished: Finished, policy: Policy) -> dict[str, str]:
    """The first match of each path. One that finds nothing is a problem of this step."""
    if finished.outcome != "exited":
        return {}
    try:
        spans = find_documents(decode(finished.stdout), case.json, policy.json_depth)
    except jsontext.JsonError as error:
        finished.problems.append(f"nothing could be captured: stdout {error}")
        return {}
    document = [value for value, _ in spans] if case.json == "lines" else spans[0][0]
    values = {}
    for name, path in case.capture.items():
        matches = [value for _, value in find_json(path, document) if value is not None]
        if not matches:
            finished.problems.append(f"capture.{name}: {path} finds no value in stdout")
        elif isinstance(matches[0], str):
            values[variable(name)] = matches[0]
        else:
            values[variable(name)] = jsontext.dump(matches[0]).decode()
    return values
