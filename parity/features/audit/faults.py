"""The faults that are seeded into a case's raw streams."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from parity.base import jsontext
from parity.model.artifact import Data, Record
from parity.model.policy import Policy
from parity.observe.documents import find_documents
from parity.observe.redact import Location, value_spans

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


def _text(record: Record, stream: str) -> str:
    data: bytes = getattr(record.raw, stream).to_bytes()
    return data.decode(errors="surrogateescape")


def with_text(record: Record, **streams: str) -> Record:
    assert record.raw is not None
    data = {name: Data.of(text.encode(errors="surrogateescape")) for name, text in streams.items()}
    return replace(record, raw=replace(record.raw, **data))


def faults_for(record: Record, policy: Policy, own_lines: Sequence[str]) -> Iterator[Fault]:
    """The faults that apply. Text faults go where the case's result is."""
    stdout, stderr = _text(record, "stdout"), _text(record, "stderr")
    compares_stdout = record.view and any(f.startswith("stdout") for f in record.view.comparable)
    on_stderr = stderr and (not stdout or not compares_stdout)
    stream, text = ("stderr", stderr) if on_stderr else ("stdout", stdout)

    def fault(name: str, where: str, texts: Callable[[], Iterator[str]]) -> Fault:
        def places() -> Iterator[Record]:
            return (with_text(record, **{where: t}) for t in islice(texts(), _MOST_PLACES))

        return Fault(name, where, places)

    for line in (SEEDED_LINE, *own_lines):
        yield fault("stderr line", "stderr", iter([f"{line}\n{stderr}"]).__iter__)
    documents = _documents(record, stdout, policy) if stream == "stdout" else []
    yield fault("CRLF", stream, lambda: _swapped(text, r"(?<!\r)\n", "\r\n"))
    yield fault("backslash", stream, lambda: _with_backslash(text, is_json=bool(documents)))
    yield fault("changed line", stream, lambda: _changed_lines(text))
    yield fault("dropped line", stream, lambda: _dropped_lines(text))
    other_exit = replace(record, exit_code=(record.exit_code or 0) + 1)
    yield Fault("exit code", "", lambda: iter([other_exit]))
    if record.failure:
        code = record.failure.code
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


def _documents(record: Record, stdout: str, policy: Policy) -> list[tuple[Any, int]]:
    try:
        found = find_documents(stdout, record.view.json if record.view else "", policy.json_depth)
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
