"""Findings that share a cause, told once."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from parity.base.display import listed
from parity.model.findings import Finding

_KINDS = ("run", "exit_code", "expectation", "fingerprint", "golden", "difference")
_FEWEST = 3
_ONE_LINE_ADDED = re.compile(r'differs \(\S+="" \S+="(.*?)(?:\\n)?"\)')


def grouped(findings: Sequence[Finding]) -> list[Finding]:
    """The first of each group stands for it, and names the places of the others."""
    groups: dict[object, list[Finding]] = {}
    for number, finding in enumerate(findings):
        groups.setdefault(_cause(finding) or number, []).append(finding)
    firsts = {id(group[0]): group for group in groups.values() if len(group) >= _FEWEST}
    told = {id(finding) for group in firsts.values() for finding in group[1:]}
    return [
        _for_all(firsts[id(f)]) if id(f) in firsts else f for f in findings if id(f) not in told
    ]


def _cause(finding: Finding) -> object:
    """What changed, whatever lies around it."""
    if finding.kind not in _KINDS or any(line.startswith("Repeat:") for line in finding.advice):
        return None
    if finding.diff:
        return tuple(line for line in finding.diff.lines if line[0] in "+-" and line[1:])
    added = _ONE_LINE_ADDED.fullmatch(finding.text)
    return (f"+{added[1]}",) if added else (finding.path.rpartition(".")[2], finding.text)


def _for_all(group: Sequence[Finding]) -> Finding:
    places = [finding.message.removesuffix(finding.text).strip() for finding in group[1:]]
    advice = next((finding.advice for finding in group if finding.advice), ())
    return replace(group[0], advice=(f"The same in {listed(places, 40)}", *advice))
