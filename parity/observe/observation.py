"""What a case's raw record shows: its texts, JSON, failure code and comparable fields."""

import hashlib
import re
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from parity.base.jsontext import JsonError
from parity.base.regexes import Regex
from parity.model.artifact import STREAMS, Artifact, Failure, Record, Shape
from parity.model.case import Case
from parity.model.policy import ErrorRule, Policy
from parity.observe.documents import find_documents, find_json, project
from parity.observe.output import Output, decode
from parity.observe.paths import PathNames

_CUT_PATH = (
    "prints only a piece of its sandbox's path, which no placeholder can stand for and which is "
    "new on each run. Widen the output (COLUMNS), or redact that piece"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Observation:
    """One case's record, read by an artifact's rules. Each part is worked out when first needed."""

    def __init__(self, artifact: Artifact, case: Case, record: Record) -> None:
        assert record.raw is not None
        self.side, self.case, self.raw = artifact.label, case, record.raw
        self._policy = artifact.policy or Policy()
        self._paths = PathNames(self.raw.paths, artifact.target.names if artifact.target else ())
        self._given = record
        self._outputs: dict[str, Output] = {}

    def output(self, stream: str) -> Output:
        if stream not in self._outputs:
            self._outputs[stream] = self.read(getattr(self.raw, stream).to_bytes(), stream)
        return self._outputs[stream]

    def read(self, data: bytes, stream: str, codec: str | None = None) -> Output:
        return Output(decode(data, codec), stream, self.case, self._policy, self._paths)

    def note(self, text: str) -> None:
        """A warning for the report."""
        self.record.notes = list(dict.fromkeys([*self.record.notes, text]))

    def files(self) -> dict[str, Output | str]:
        """The pinned files: text as an Output, anything else as its digest."""
        files: dict[str, Output | str] = {}
        for name, data in (self.raw.files or {}).items():
            content = data.to_bytes()
            if data.text is None or b"\0" in content:
                files[name] = f"⟦sha256 {hashlib.sha256(content).hexdigest()}⟧"
            else:
                files[name] = self.read(content, "file")
        return files

    @cached_property
    def projected_json(self) -> Any:
        value, name = self.output("stdout").json(), self.case.projection
        return project(value, name, self._policy.projections) if name else value

    @cached_property
    def failure(self) -> Failure | None:
        if (rule := self._policy.errors) is None:
            return None
        for stream in ("stderr", "stdout") if rule.stream == "either" else (rule.stream,):
            if failure := _read_failure(rule, self.output(stream), self._policy.json_depth):
                return failure
        if rule.fallback and self._given.exit_code:
            return Failure(rule.fallback, self.output("stderr").normalized()[:2000])
        return None

    @cached_property
    def record(self) -> Record:
        """The record with every derived field made afresh from its raw streams."""
        stdout, stderr = map(self.output, STREAMS)
        seen = replace(
            self._given,
            stdout_normalized=stdout.normalized(),
            stderr_normalized=stderr.normalized(),
            noise={s: noise for s in STREAMS if (noise := self.output(s).noise)},
            paths_printed=sorted(self._paths.printed),
            problems=list(self.raw.problems),
            comparable={},
            failure=None,
            shape=None,
        )
        if self._paths.has_a_piece(seen.stdout_normalized + seen.stderr_normalized):
            seen.hints = list(dict.fromkeys([*seen.hints, _CUT_PATH]))
        if seen.outcome in ("skipped", "not_started"):
            return seen
        if self.case.shape_parity:
            seen.shape = Shape(stdout.counts(), stderr.counts())
        if seen.exit_code != 0 or "failure" in self.case.compared:
            seen.failure = self.failure
        for field in self.case.compared if seen.outcome == "exited" else ():
            unmade = f"comparable.{field} could not be made"
            if field == "failure" and not seen.failure:
                seen.problems.append(f"{unmade}: the output has no error code")
                continue
            try:
                seen.comparable[field] = self._comparable(field, seen)
            except JsonError as error:
                seen.problems.append(f"{unmade}: stdout {error}")
        return seen

    def _comparable(self, field: str, seen: Record) -> Any:
        if field == "stdoutJson":
            return self.projected_json
        if field == "failure":
            return {"code": seen.failure and seen.failure.code}
        if field == "files":
            return {n: f if isinstance(f, str) else f.normalized() for n, f in self.files().items()}
        return seen.normalized(field)


def _read_failure(rule: ErrorRule, output: Output, max_depth: int) -> Failure | None:
    """JSON is read from the text as it was printed, whose escapes are whole."""
    if rule.json_path and (code := _json_code(rule.json_path, output.text, max_depth)):
        return Failure(code, output.normalized()[:2000])
    text = _COLOUR.sub("", output.normalized())
    pattern = rule.pattern and Regex("errors.pattern", rule.pattern, len(text), re.MULTILINE)
    if pattern and (match := pattern.search(text)):
        groups = match.groupdict()
        if code := groups.get("code") or next(filter(None, match.groups()), None):
            detail = groups.get("detail") or text[match.end() :].partition("\n")[0]
            return Failure(code, detail.strip())
    return None


def _json_code(path: str, text: str, max_depth: int) -> str | None:
    for mode in ("lines", "embedded"):
        try:
            documents = find_documents(text, mode, max_depth)
        except JsonError:
            continue
        for document, _ in documents:
            for _, value in find_json(path, document):
                if isinstance(value, str | int) and not isinstance(value, bool):
                    return str(value)
    return None
