"""Markdown, small enough for GitHub's step summary."""

import re

from parity.base.display import visible
from parity.report.model import Report
from parity.report.tables import markdown_table, markdown_text

# GitHub drops a step summary of more than 1 MiB.
_MOST_FINDINGS = 60
_MOST_ROWS = 300


def _fenced(lines: list[str], language: str) -> str:
    text = "\n".join(map(visible, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def render_markdown(report: Report) -> bytes:
    blocks = [f"## {markdown_text(report.summary)}"]
    for finding in report.findings[:_MOST_FINDINGS]:
        blocks.append(f"**Finding:** {markdown_text(finding.message)}")
        if diff := finding.diff:
            blocks.append(_fenced([f"--- {diff.left}", f"+++ {diff.right}", *diff.lines], "diff"))
    if (hidden := len(report.findings) - _MOST_FINDINGS) > 0:
        blocks.append(f"And {hidden:,} more findings; the JSON report lists them all.")
    blocks += [f"**Warning:** {markdown_text(text)}" for text in report.warnings[:_MOST_FINDINGS]]
    for table in report.tables or [report.grid(_MOST_ROWS)]:
        if table.rows:
            blocks.append(markdown_table(table._replace(rows=table.rows[:_MOST_ROWS])))
    blocks += [f"Note: {markdown_text(note)}" for note in report.notes[:_MOST_FINDINGS]]
    if report.rerun and not report.passed:
        blocks += [f"{report.rerun_label}:", _fenced([report.rerun], "sh")]
    return ("\n\n".join(blocks) + "\n").encode()
