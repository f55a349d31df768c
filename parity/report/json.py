"""JSON, with nothing left out."""

from msgspec import to_builtins

from parity.base import jsontext
from parity.report.model import Report, by_case


def render_json(report: Report) -> bytes:
    failed = by_case(report.findings)
    document = {
        "reportVersion": 1,
        "task": report.task,
        "subject": report.subject,
        "passed": report.passed,
        "checked": report.checked,
        "summary": report.summary,
        "findings": [{"message": f.message, **to_builtins(f)} for f in report.findings],
        "warnings": report.warnings,
        "notes": report.notes,
        "cases": [
            {
                "id": row.case,
                "passed": row.case not in failed,
                "statuses": dict(zip(report.columns, row.statuses, strict=True)),
                "seconds": row.seconds,
            }
            for row in report.rows
        ],
        "tables": [table._asdict() for table in report.tables],
        "rerun": None if report.passed else report.rerun,
    }
    return jsontext.dump(document, indent=True)
