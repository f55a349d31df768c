"""What a case's raw record shows: its texts, JSON, failure code and comparable fields."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from parity.base.errors import ParityError
from parity.base.jsontext import JsonError
from parity.model.artifact import STREAMS, Artifact, Failure, Raw, Record, Shape, Step, View
from parity.model.policy import ErrorRule, Policy
from parity.observe.documents import find_documents, project
from parity.observe.output import Output
from parity.observe.paths import PathNames
from parity.observe.redact import find_json

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Observer(NamedTuple):
    policy: Policy
    names: Sequence[str] = ()

    @classmethod
    def of(cls, artifact: Artifact) -> "Observer":
        return cls(artifact.policy or Policy(), artifact.target.names if artifact.target else ())

    def output(self, record: Record, stream: str, paths: PathNames | None = None) -> Output:
        raw, view = _replayable(record)
        mode = view.json if stream == "stdout" else "document"
        return self._read(record, getattr(raw, stream).to_bytes(), stream, paths, mode)

    def files(self, record: Record) -> dict[str, Output | str]:
        """The pinned files: text as an Output, anything else as its digest."""
        files: dict[str, Output | str] = {}
        for name, data in (_replayable(record)[0].files or {}).items():
            content = data.to_bytes()
            if data.text is None or b"\0" in content:
                files[name] = f"⟦sha256 {hashlib.sha256(content).hexdigest()}⟧"
            else:
                files[name] = self._read(record, content, "file", None, "document")
        return files

    def _read(
        self, record: Record, data: bytes, stream: str, paths: PathNames | None, mode: str
    ) -> Output:
        paths = paths or PathNames(_replayable(record)[0].paths)
        return Output(
            data,
            stream,
            case_id=record.id,
            policy=self.policy,
            paths=paths,
            names=self.names,
            json_mode=mode,
        )

    def observe(self, step: Step, record: Record) -> Record:
        """The record with every derived field made afresh from its raw streams."""
        raw, view = _replayable(record)
        paths = PathNames(raw.paths)
        outputs = {stream: self.output(record, stream, paths) for stream in STREAMS}
        texts = {stream: output.normalized() for stream, output in outputs.items()}
        seen = replace(
            record,
            stdout_normalized=texts["stdout"],
            stderr_normalized=texts["stderr"],
            noise={stream: output.noise for stream, output in outputs.items() if output.noise},
            paths_printed=sorted(paths.printed),
            problems=list(raw.problems),
            comparable={},
            failure=None,
            shape=None,
        )
        if record.outcome in ("skipped", "not_started"):
            return seen
        if step.get("shapeParity"):
            seen.shape = Shape(outputs["stdout"].counts(), outputs["stderr"].counts())
        if (
            record.exit_code != 0
            or "failure" in view.comparable
            or "stderrCode" in step["expected"]
        ):
            seen.failure = self._failure(record, outputs, texts)
        if record.outcome == "exited":
            for field in view.comparable:
                try:
                    seen.comparable[field] = self._comparable(field, seen, outputs["stdout"])
                except _Unavailable as reason:
                    seen.problems.append(f"comparable.{field} could not be made: {reason}")
        return seen

    def projected_json(self, record: Record, stdout: Output | None = None) -> Any:
        value = (stdout or self.output(record, "stdout")).json()
        name = _replayable(record)[1].projection
        return project(value, name, self.policy.projections) if name else value

    def _failure(
        self, record: Record, outputs: dict[str, Output], texts: dict[str, str]
    ) -> Failure | None:
        if (rule := self.policy.errors) is None:
            return None
        unchanged = {stream: output.text for stream, output in outputs.items()}
        failure = read_failure(rule, unchanged, texts, self.policy.json_depth)
        if failure is None and rule.fallback and record.exit_code:
            return Failure(rule.fallback, texts["stderr"][:2000])
        return failure

    def _comparable(self, field: str, seen: Record, stdout: Output) -> Any:
        if field == "stdoutJson":
            try:
                return self.projected_json(seen, stdout)
            except JsonError as error:
                raise _Unavailable(f"stdout {error}") from None
        if field == "failure":
            if seen.failure is None:
                raise _Unavailable("the output has no error code")
            return {"code": seen.failure.code}
        if field == "files":
            files = self.files(seen).items()
            return {name: f if isinstance(f, str) else f.normalized() for name, f in files}
        return seen.stdout_normalized if field == "stdout" else seen.stderr_normalized


class _Unavailable(Exception):
    pass


def _replayable(record: Record) -> tuple[Raw, View]:
    if record.raw is None or record.view is None:
        raise ParityError(
            f"case {record.id!r} has no raw streams in this artifact. Collect it with `parity "
            "collect`; the Node collector does not keep them."
        )
    return record.raw, record.view


def read_failure(
    rule: ErrorRule, texts: Mapping[str, str], normalized: Mapping[str, str], max_depth: int
) -> Failure | None:
    """The first code that the rule finds. JSON is read from `texts`, whose escapes are whole."""
    for stream in ("stderr", "stdout") if rule.stream == "either" else (rule.stream,):
        if rule.json_path and (code := _json_code(rule.json_path, texts[stream], max_depth)):
            return Failure(code, normalized[stream][:2000])
        text = _COLOUR.sub("", normalized[stream])
        if rule.pattern and (match := re.search(rule.pattern, text, re.MULTILINE)):
            groups = match.groupdict()
            code = groups.get("code") or next(filter(None, match.groups()), None)
            if code:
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
