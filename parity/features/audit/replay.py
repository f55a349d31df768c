"""Faults seeded into a case's raw streams, and replayed through the real checks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from parity.base import jsontext
from parity.base.jsontext import JsonError
from parity.checks.agreement import check_records
from parity.checks.baseline import check_case
from parity.expectations import stated
from parity.expectations.text import FailureCode
from parity.model.artifact import Artifact, Data, Record
from parity.model.case import Case
from parity.model.findings import same
from parity.model.policy import Policy
from parity.observe.documents import Location, find_documents, value_spans
from parity.observe.observation import Observation
from parity.store.goldens import Goldens

SEEDED_LINE = "a line seeded by the audit"
_MOST_PLACES = 200
MISSED = "missed"
_MOST_REPLAYS = 20  # of one fault in one case
_JSON_FAULTS = ("dropped value", "retyped value", "changed value")
_SHAPE_FAULTS = ("CRLF", "backslash")


class Fault(NamedTuple):
    """One kind of damage, in each place where it could land."""

    name: str
    stream: str
    places: Callable[[], Iterator[Record]]


NAMES = (
    "stderr line",
    "CRLF",
    "backslash",
    "changed line",
    "dropped line",
    "exit code",
    "error code",
    "dropped value",
    "retyped value",
    "changed value",
)


def _text(record: Record, stream: str) -> str:
    data: bytes = getattr(record.raw, stream).to_bytes()
    return data.decode(errors="surrogateescape")


def with_text(record: Record, **streams: str) -> Record:
    assert record.raw is not None
    data = {name: Data.of(text.encode(errors="surrogateescape")) for name, text in streams.items()}
    return replace(record, raw=replace(record.raw, **data))


def faults_for(seen: Observation, policy: Policy, own_lines: Sequence[str]) -> Iterator[Fault]:
    """The faults that apply. Text faults go where the case's result is."""
    case, record = seen.case, seen.record
    stdout, stderr = _text(record, "stdout"), _text(record, "stderr")
    compares_stdout = any(field.startswith("stdout") for field in case.compared)
    on_stderr = stderr and (not stdout or not compares_stdout)
    stream, text = ("stderr", stderr) if on_stderr else ("stdout", stdout)

    def fault(name: str, where: str, texts: Callable[[], Iterator[str]]) -> Fault:
        def places() -> Iterator[Record]:
            return (with_text(record, **{where: t}) for t in islice(texts(), _MOST_PLACES))

        return Fault(name, where, places)

    for line in (SEEDED_LINE, *own_lines):
        yield fault("stderr line", "stderr", iter([f"{line}\n{stderr}"]).__iter__)
    documents = _documents(case, stdout, policy) if stream == "stdout" else []
    yield fault("CRLF", stream, lambda: _swapped(text, r"(?<!\r)\n", "\r\n"))
    yield fault("backslash", stream, lambda: _with_backslash(text, is_json=bool(documents)))
    yield fault("changed line", stream, lambda: _changed_lines(text))
    yield fault("dropped line", stream, lambda: _dropped_lines(text))
    other_exit = replace(record, exit_code=(record.exit_code or 0) + 1)
    yield Fault("exit code", "", lambda: iter([other_exit]))
    if seen.failure and (record.failure or FailureCode.key in case.expect):
        code = seen.failure.code
        holder = "stderr" if code in stderr else "stdout"
        renamed = _text(record, holder).replace(code, code[:-1] + _next_character(code[-1]))
        if renamed != _text(record, holder):
            yield fault("error code", holder, lambda: iter([renamed]))
    if documents:
        yield fault("dropped value", "stdout", lambda: _edited(stdout, documents, None))
        yield fault("retyped value", "stdout", lambda: _edited(stdout, documents, _retyped))
        yield fault("changed value", "stdout", lambda: _edited(stdout, documents, _changed))


def _next_character(character: str) -> str:
    """Another of the same class, so that the code still fits its pattern."""
    for first, second in "01", "AB":
        if character.isdigit() == first.isdigit() and not character.islower():
            return second if character == first else first
    return "b" if character == "a" else "a"


def _swapped(text: str, pattern: str, new: str) -> Iterator[str]:
    for found in re.finditer(pattern, text):
        yield text[: found.start()] + new + text[found.end() :]


def _with_backslash(text: str, *, is_json: bool) -> Iterator[str]:
    """In place of a slash, as a Windows separator would be; else as a new character."""
    backslash = "\\\\" if is_json else "\\"
    yield from islice(_swapped(text, r"(?<!\\)/", backslash), _MOST_PLACES // 2)
    yield from _swapped(text, r'(?<=\w)(?=")' if is_json else r"(?<=\S)(?=\r?\n|\Z)", backslash)


def _lines(text: str) -> list[re.Match[str]]:
    return list(islice(re.finditer(r"[^\n]*\S[^\n]*\n?", text), _MOST_PLACES // 2))


def _changed_lines(text: str) -> Iterator[str]:
    for line in _lines(text):
        end = line.start() + len(line.group().rstrip())
        yield f"{text[:end]} seeded{text[end:]}"
        yield f"{text[: line.start()]}seeded {text[line.start() :]}"
    yield f"{text}{SEEDED_LINE}\n"


def _dropped_lines(text: str) -> Iterator[str]:
    return (text[: line.start()] + text[line.end() :] for line in _lines(text))


def _documents(case: Case, stdout: str, policy: Policy) -> list[tuple[Any, int]]:
    try:
        found = find_documents(stdout, case.json, policy.json_depth)
    except jsontext.JsonError:
        return []
    return [(value, start) for value, start in found if isinstance(value, dict | list)]


def _leaves(value: Any, here: Location = ()) -> Iterator[tuple[Location, Any]]:
    if isinstance(value, dict | list) and (value or not here):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*here, key))
    else:
        yield here, value


def _retyped(value: Any) -> Any:
    return 0 if isinstance(value, str) else jsontext.dump(value).decode()


def _changed(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return f"{value} seeded"
    if isinstance(value, dict | list):
        return {"seeded": 0} if isinstance(value, dict) else ["seeded"]
    return 7 if value != 7 else 8


def _edited(
    text: str, documents: list[tuple[Any, int]], change: Callable[[Any], Any] | None
) -> Iterator[str]:
    """The text with one value changed, or dropped. Its layout stays, so only the value differs."""
    for document, start in documents:
        for location, value in _leaves(document):
            ((_, begin, end),) = value_spans(text, start, [location])
            before, after = text[:begin], text[end:]
            if change:
                yield before + jsontext.dump(change(value)).decode() + after
                continue
            if isinstance(location[-1], str):
                key = re.search(r'(?<=[{,])\s*"(?:[^"\\]|\\.)*"\s*:\s*\Z', before[-2000:])
                if key is None:
                    continue
                before = before[: -len(key.group())]
            if after.lstrip().startswith(","):
                yield before + after.lstrip()[1:]
            else:
                yield before.rstrip().removesuffix(",") + after


class Detection(NamedTuple):
    word: str  # baseline, golden, parity, declared, HIDDEN, missed, or "-" where it cannot land
    remark: str = ""  # the key to add, or the rule that hides the fault


class Replay:
    def __init__(
        self, artifact: Artifact, goldens: Goldens, declared: Case, seen: Observation
    ) -> None:
        self._artifact, self._goldens, self._declared, self.seen = artifact, goldens, declared, seen
        self._policy = artifact.policy or Policy()
        # Against this run's own snapshot, so the audit also holds for a build it was not pinned on.
        self._golden = goldens.actual(seen) if goldens.exists(declared) else None

    def _observe(self, record: Record, policy: Policy | None = None) -> Observation:
        artifact = replace(self._artifact, policy=policy or self._policy)
        return Observation(artifact, self.seen.case, record)

    def asserts_something(self) -> bool:
        """Whether an expectation or a golden notices when all the output is something else."""
        if self._golden is not None:
            return True
        for text in f'"{SEEDED_LINE}"\n', "7\n":  # valid JSON, so an empty schema does not count
            seen = self._observe(with_text(self.seen.record, stdout=text, stderr=text))
            if any(f.kind == "expectation" for f in check_case(self._artifact, seen)):
                return True
        return False

    def judge(self, fault: Fault) -> Detection:
        """The weakest detection among the places that no declaration covers."""
        if self._is_native(fault):
            return Detection("declared")
        detections: list[Detection] = []
        hidden: Record | None = None
        projected_away = False
        for damaged in fault.places():
            if fault.stream and self._reads_alike(self._policy, damaged, fault.stream):
                hidden = hidden or (damaged if self._culprits(damaged, fault.stream) else None)
            elif (detection := self._detection(damaged)).word != MISSED:
                detections.append(detection)
            elif fault.name in _JSON_FAULTS and self._projection_drops(damaged):
                projected_away = True
            else:
                detections.append(self._explain_miss(fault))
            if len(detections) == _MOST_REPLAYS:
                break
        if detections:
            return weakest(detections)
        if hidden and self._is_exact(fault.stream):
            return Detection("HIDDEN", " and ".join(self._culprits(hidden, fault.stream)))
        return Detection("declared" if hidden or projected_away else "-")

    def _is_native(self, fault: Fault) -> bool:
        """Caught here, perhaps, but accepted on the platform where it would really occur."""
        accepted = {
            "CRLF": self._policy.shape.native_newlines,
            "backslash": self.seen.case.native_paths,
        }
        return self._policy.strict and accepted.get(fault.name, False)

    def _detection(self, damaged: Record) -> Detection:
        seen = self._observe(damaged)
        if any(check_case(self._artifact, seen)):
            return Detection("baseline")
        if self._golden is not None and self._golden != self._goldens.actual(seen):
            return Detection("golden")
        records = {"recorded": self.seen.record, "damaged": seen.record}
        sides, cases = dict.fromkeys(records, self._artifact), dict.fromkeys(records, seen.case)
        differs = any(check_records(sides, seen.case.id, cases, records))
        return Detection("parity" if differs else MISSED)

    def _reads_alike(self, policy: Policy, damaged: Record, stream: str) -> bool:
        before, after = (self._observe(record, policy) for record in (self.seen.record, damaged))
        return before.output(stream).exact() == after.output(stream).exact()

    def _culprits(self, damaged: Record, stream: str) -> list[str]:
        """The suite's rules that hide the damage; none if it fell in a runtime warning."""
        policy = self._policy
        bare = replace(policy, noise=[], redact=[])
        if self._reads_alike(bare, damaged, stream):
            return []
        alone = [(f"the noise rule {r.pattern!r}", replace(bare, noise=[r])) for r in policy.noise]
        alone += [
            (f"the redaction {r.pattern or r.json_path!r}", replace(bare, redact=[r]))
            for r in policy.redact
        ]
        names = [name for name, one in alone if self._reads_alike(one, damaged, stream)]
        return names or ["the noise rules and redactions together"]

    def _projection_drops(self, damaged: Record) -> bool:
        try:
            before, after = self.seen.projected_json, self._observe(damaged).projected_json
        except JsonError:
            return False
        return bool(self._declared.projection) and same(before, after)

    def _is_exact(self, stream: str) -> bool:
        pinned = any(e.is_whole and e.subject == stream for e, _ in stated(self.seen.case))
        return pinned or self._golden is not None

    def _explain_miss(self, fault: Fault) -> Detection:
        case, record = self._declared, self.seen.record
        compared = self.seen.case.compared
        if fault.name in _SHAPE_FAULTS:
            native = fault.name == "CRLF" and self._policy.shape.native_newlines
            if native or record.paths_printed:
                return Detection("declared")
            return Detection(MISSED, "shape_parity = true")
        if fault.name == "error code":
            return Detection(MISSED, "expect.stderr_code")
        in_contract = any(field.startswith(fault.stream) for field in compared)
        if not in_contract and (case.comparable is not None or "failure" in compared):
            return Detection("declared")  # a failure's detail is free to differ
        if fault.name in _JSON_FAULTS:
            return Detection(MISSED, "expect.stdout_json")
        return Detection(MISSED, f"expect.{fault.stream}_exact")


def weakest(detections: Iterable[Detection]) -> Detection:
    order = ("HIDDEN", MISSED, "declared", "parity", "golden", "baseline", "-")
    return min(
        detections, key=lambda detection: order.index(detection.word), default=Detection("-")
    )
