"""The terminal report: what failed first, the command that reruns it last."""

from parity.base.display import visible
from parity.model.finding import Finding
from parity.report.model import Report
from parity.report.tables import terminal_table

_MOST_FINDINGS = 100
_MOST_WARNINGS = 30
_MOST_ROWS = 60


def finding_lines(finding: Finding) -> list[str]:
    lines = [finding.message]
    if diff := finding.diff:
        lines += [
            f"    | {line}" for line in (f"--- {diff.left}", f"+++ {diff.right}", *diff.lines)
        ]
    return [visible(line) for line in lines]


def render_terminal(report: Report) -> str:
    failures = [line for f in report.findings[:_MOST_FINDINGS] for line in finding_lines(f)]
    warnings = [f"warning: {visible(text)}" for text in report.warnings[:_MOST_WARNINGS]]
    for lines, hidden in (
        (failures, len(report.findings) - _MOST_FINDINGS),
        (warnings, len(report.warnings) - _MOST_WARNINGS),
    ):
        lines += [f"... and {hidden:,} more; --json lists them all."] if hidden > 0 else []
    tables = [terminal_table(t) for t in report.tables or [report.grid(_MOST_ROWS)] if t.rows]
    ending = [*map(visible, report.notes), visible(report.summary)]
    if report.rerun and not report.passed:
        ending.append(f"{report.rerun_label}: {visible(report.rerun)}")
    blocks = ["\n".join(failures), "\n".join(warnings), *tables, "\n".join(ending)]
    return "\n\n".join(filter(None, blocks))
