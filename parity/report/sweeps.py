"""A sweep's thousands of runs, counted by outcome and error code."""

from parity.artifact.model import Artifact, exit_or_outcome
from parity.report.model import Table
from parity.suite.model import Suite

_EXAMPLES = 3


def sweep_summary(suite: Suite, artifact: Artifact, failed: set[str]) -> Table:
    swept = {case.id for case in suite.cases if case.sweep}
    groups: dict[tuple[str, str, str, str], list[str]] = {}
    for record in artifact.cases:
        if record.id in swept:
            sweep = suite.origins[record.id].id
            outcome = exit_or_outcome(record.outcome, record.exit_code)
            code = record.failure.code if record.failure else ""
            key = sweep, outcome.replace("_", " "), code, "FAIL" if record.id in failed else "pass"
            groups.setdefault(key, []).append(record.id.removeprefix(f"{sweep}."))
    ordered = sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1])))
    return Table(
        ["sweep", "outcome", "error code", "result", "runs", "for example"],
        [[*key, f"{len(values):,}", ", ".join(values[:_EXAMPLES])] for key, values in ordered],
    )
