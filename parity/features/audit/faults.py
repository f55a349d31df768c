"""The faults that can be seeded into a case's raw record."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from parity.base import jsontext
from parity.expectations.text import FailureCode
from parity.model.artifact import STREAMS, Data, Record
from parity.model.case import NONZERO, Case
from parity.model.policy import Policy
from parity.observe.documents import Location, find_documents, value_spans
from parity.observe.observation import Observation

SEEDED_LINE = "a line seeded by the audit"
_MOST_PLACES = 200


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
# These have a column only where some case has a place for them.
RARER_NAMES = (
    "excluded text",
    "changed file",
    "missing file",
    "stray file",
    "file mode",
    "call",
    "child",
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
        errors = "stdout" if case.has_one_stream else "stderr"
        yield fault("stderr line", errors, iter([f"{line}\n{_text(record, errors)}"]).__iter__)
    for where in STREAMS:
        if parts := case.expect.get(f"{where}_excludes"):
            texts = [f"{_text(record, where)}{part}\n" for part in seen.filled(parts)]
            yield fault("excluded text", where, texts.__iter__)._replace(stream="")
    yield from _left_behind(case, record)
    if record.raw and record.raw.children is not None:
        leaky = replace(record, raw=replace(record.raw, children=["seeded"]))
        yield Fault("child", "", [leaky].__iter__)
    documents = _documents(case, stdout, policy) if stream == "stdout" else []
    yield fault("CRLF", stream, lambda: _swapped(text, r"(?<!\r)\n", "\r\n"))
    yield fault("backslash", stream, lambda: _with_backslash(text, is_json=bool(documents)))
    yield fault("changed line", stream, lambda: _changed_lines(text))
    yield fault("dropped line", stream, lambda: _dropped_lines(text))
    wrong_code = 0 if case.exit_code == NONZERO else (record.exit_code or 0) + 1
    other_exit = replace(record, exit_code=wrong_code)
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


def _left_behind(case: Case, record: Record) -> Iterator[Fault]:
    """In the files that the case speaks of, and in the calls of its stubs."""
    raw, places = record.raw, dict[str, list[Record]]()
    assert raw is not None

    def seed(fault: str, path: str, name: str, data: Data | None) -> None:
        def swapped(files: dict[str, Data], is_there: bool) -> dict[str, Data]:
            others = {other: held for other, held in files.items() if other != name}
            return others | ({name: data} if data and (is_there or name in files) else {})

        sought = {each: swapped(found, each == path) for each, found in raw.sought.items()}
        damaged = replace(raw, sought=sought, files=raw.files and swapped(raw.files, False))
        places.setdefault(fault, []).append(replace(record, raw=damaged))

    for path, keys in case.expect.get("files", {}).items():
        if keys.get("absent"):
            seed("stray file", path, path, Data(SEEDED_LINE))
        for name, data in islice(raw.sought.get(path, {}).items(), _MOST_PLACES):
            seed("missing file", path, name, None)
            if not data.kind:
                other = "\n".join([SEEDED_LINE, *keys.get("excludes", ())])
                seed("changed file", path, name, Data(other, modes=data.modes))
            for mode in keys.keys() & {"executable", "private"} if data.modes is not None else ():
                seed(
                    "file mode", path, name, replace(data, modes=[*{*(data.modes or ())} ^ {mode}])
                )
    for name, calls in raw.calls.items():
        damaged = replace(raw, calls=raw.calls | {name: [*calls, [SEEDED_LINE]]})
        places.setdefault("call", []).append(replace(record, raw=damaged))
    return (Fault(name, "", records.__iter__) for name, records in places.items())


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
