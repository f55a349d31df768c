"""A blamed variation as a finding: its cause, the command that repeats it, and a case to keep."""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from parity.base.display import listed
from parity.base.flags import as_words
from parity.base.secrets import SECRETS
from parity.base.tomlkeys import toml_value
from parity.checks.advice import likely_causes
from parity.features.vary.trials import Blame
from parity.model.findings import Finding
from parity.pipeline.plan import Plan
from parity.report.model import task_line
from parity.variations import VARIATIONS
from parity.variations.variation import Input

_MOST_IN_FULL = 3  # of one cause


def by_cause(plan: Plan, blames: Sequence[Blame]) -> Iterator[Finding]:
    """What goes wrong on both platforms is told once."""
    for name, variation in VARIATIONS.items():
        own = [blame for blame in blames if blame.trial.variation.name == name]
        firsts = {blame.finding.case: blame for blame in reversed(own)}
        for number, blame in enumerate(b for b in own if firsts[b.finding.case] is b):
            found = blame.finding
            sides = [b.results[-1].side for b in own if b.finding.case == found.case]
            text = f"{found.text}. With {variation.summary.replace('`', '')}, on {listed(sides)}"
            found = replace(found, scope=name, text=text, sides=(name,))
            if number < _MOST_IN_FULL:
                yield replace(found, advice=tuple(_advice(plan, blame)))
            else:
                yield replace(found, diff=None, advice=(f"Repeat: {_repeating(plan, blame)}",))


def _repeating(plan: Plan, blame: Blame) -> str:
    platform = plan.options.platform if blame.results[-1].artifact.emulator else None
    options = dataclasses.replace(
        plan.options, case=[blame.finding.case], group=[], platform=platform
    )
    return task_line("vary", [*as_words(options), "--only", blame.trial.variation.name])


def _advice(plan: Plan, blame: Blame) -> Iterator[str]:
    usual, odd = blame.results
    variation = blame.trial.variation
    if isinstance(variation, Input):
        yield from likely_causes([blame.finding], odd, usual, variation.suspect)
    yield f"Repeat: {_repeating(plan, blame)}"
    if odd.case.id in plan.suite.shown:
        yield f"To keep it tested, write a [[case]] with variation = {toml_value(variation.name)}"
    elif odd.case.chain:
        yield "To keep it tested, add to the first step of a copy of its chain:"
        yield f"  variation = {toml_value(variation.name)}"
    else:
        yield "To keep it tested, add to the suite:"
        yield from (f"  {line}" for line in _case_lines(plan, blame))


def _case_lines(plan: Plan, blame: Blame) -> Iterator[str]:
    """A copy of the case. It expects what the run that went right gave."""
    usual, variation, file = blame.results[0], blame.trial.variation, plan.suite.file
    origin = plan.suite.origins[usual.case.id].id
    table = next(each for each in file.case if each["id"] == origin)
    table = {k: v for k, v in table.items() if k not in ("expect", "per_format")} | {
        "id": f"{origin}-{variation.name}",
        "variation": variation.name,
    }
    expect = next(each for each in file.case if each["id"] == origin).get("expect", {})
    if usual.artifact.baseline:  # the changed input rightly gives another result
        shared = file.defaults.get("expect", {})
        expect = {key: [] for key, value in shared.items() if isinstance(value, list)}
    if usual.record.exit_code or "exit_code" in table | file.defaults:
        table["exit_code"] = usual.record.exit_code
    path = blame.finding.path
    if (
        not isinstance(variation, Input)
        and path in ("stdout", "stderr")
        and f"{path}_like" not in expect
    ):
        expect = expect | {f"{path}_exact": usual.record.normalized(path)}
    table |= {"golden": "none"} if plan.suite.has_goldens else {}
    yield "[[case]]"
    for key, value in (table | {f"expect.{key}": value for key, value in expect.items()}).items():
        yield f"{key} = {toml_value(SECRETS.in_json(value))}"
