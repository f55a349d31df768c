"""Running cases on one target: from a case to its raw record."""

import itertools
import os
import shutil
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import Any

from msgspec.structs import replace

from parity.base import jsontext, platforms
from parity.base.commandline import join
from parity.base.display import quote
from parity.base.errors import ParityError
from parity.base.jsontext import JsonError
from parity.drivers import driver_for
from parity.hosts.native import Host
from parity.model.artifact import Data, Raw, Record
from parity.model.case import NO_FIXTURE, SANDBOX_FOLDERS, Case, fill, variable, variables_in
from parity.observe.documents import find_documents, find_json
from parity.observe.output import decode
from parity.process.child import execute
from parity.process.launch import Finished, Launch, Problem, exit_or_outcome
from parity.process.leftovers import end_strays, private_folder
from parity.run.sandbox import Environments, Inputs, Sandbox
from parity.run.secrets import Secrets
from parity.suite.model import Suite
from parity.targets.model import Target

_KEPT_OF_A_FLOOD = 2**20
_UNOBSERVED: dict[str, Any] = {"stdout_normalized": "", "stderr_normalized": "", "comparable": {}}


class Runner:
    """Use it through `open_runner`. Its methods may be called from many threads."""

    def __init__(
        self, suite: Suite, host: Host, target: Target, scratch: str, keep_in: Path | None
    ) -> None:
        self.suite, self.host, self.target = suite, host, target
        self.secrets = Secrets.of(suite)
        self.stop = Event()
        self.version = ""
        self.inputs: Mapping[str, Inputs] = {}
        self._scratch, self._keep_in = scratch, keep_in
        self._scratch_spellings = host.spellings(scratch)
        self._outside = {name: str(folder) for name, folder in target.folders.items()}
        self._outside_spellings = {name: host.spellings(f) for name, f in self._outside.items()}
        self._windows = host.platform == "win32"
        self._environments = Environments(host.caller_environment(), target, windows=self._windows)
        self._numbers = itertools.count(1)
        self._lock = Lock()
        self._built: dict[str, Sandbox | Problem] = {}

    def run_group(self, cases: Sequence[Case]) -> Generator[Record, None, None]:
        """Run the cases in order, in one sandbox."""
        sandbox = self._new_sandbox()
        try:
            paths = self._spellings(sandbox)
            values = self._values(paths)
            filled = False
            for case in cases:
                if not case.runs_on(platforms.family(self.host.platform)):
                    yield self._record(case, Finished("skipped"), {})
                    continue
                obstacle = None if filled else self._fill(sandbox, cases[0])
                filled = obstacle is None
                finished = self._run_case(case, sandbox, values, obstacle)
                files = None
                if finished.outcome == "exited":
                    problems = list(finished.problems)
                    values |= self._captured(case, finished.stdout, problems)
                    files = self._pinned_files(case, sandbox, problems)
                    finished = finished._replace(problems=tuple(problems))
                yield self._record(case, finished, paths, files)
        finally:
            self._dispose(sandbox, cases[0].chain or cases[0].id)

    @contextmanager
    def staged(self, case: Case) -> Iterator[tuple[Launch, dict[str, str]]]:
        """A ready sandbox for another program to start the case in, and its placeholders."""
        sandbox = self._new_sandbox()
        try:
            values = self._values(self._spellings(sandbox))
            if obstacle := self._fill(sandbox, case) or self._prepare(case, sandbox, values):
                raise ParityError(f"{self.suite.path}: case {case.id!r}: {obstacle.text}.")
            yield self._launch(case, case.args, sandbox, values), values
        finally:
            end_strays(sandbox.root)
            self._dispose(sandbox, case.id)

    def _new_sandbox(self) -> Sandbox:
        # A fixed width, because a path's length can shift a table's columns.
        return Sandbox(f"{self._scratch}{os.sep}{next(self._numbers):06d}")

    def _spellings(self, sandbox: Sandbox) -> dict[str, list[str]]:
        separator = "\\" if self._windows else "/"
        name = os.path.basename(sandbox.root)
        roots = [scratch + separator + name for scratch in self._scratch_spellings]
        inside = {k: [r + separator + f for r in roots] for k, f in SANDBOX_FOLDERS.items()}
        return inside | {"<SANDBOX>": roots} | self._outside_spellings

    def _values(self, paths: Mapping[str, list[str]]) -> dict[str, str]:
        return {name: known[0] for name, known in paths.items()} | {"<VERSION>": self.version}

    def _fill(self, sandbox: Sandbox, case: Case) -> Problem | None:
        """Copy the fixture in. Returns what went wrong, if anything did."""
        try:
            if case.fixture in self.suite.file.fixtures:
                built = self._built_fixture(case.fixture)
                if isinstance(built, Problem):
                    return built
                sandbox.copy_sandbox(built)
            elif case.fixture not in NO_FIXTURE:
                sandbox.copy_fixture(self.suite.fixture_folder(case.fixture))
        except OSError as error:
            return Problem("set_up", f"cannot copy the fixture {case.fixture!r}: {error}")
        return None

    def _built_fixture(self, name: str) -> Sandbox | Problem:
        with self._lock:
            if name not in self._built:
                sandbox = self._new_sandbox()
                if (folder := self.suite.fixture_folder(name)).is_dir():
                    sandbox.copy_fixture(folder)
                spec = self.suite.file.fixtures[name]
                builder = replace(self.suite.bare_case, before=spec.build, timeout=spec.timeout)
                problem = self._prepare(builder, sandbox, self._values(self._spellings(sandbox)))
                if problem:
                    problem = problem._replace(
                        text=f"building the fixture {name!r}: {problem.text}"
                    )
                self._built[name] = problem or sandbox
            return self._built[name]

    def _prepare(self, case: Case, sandbox: Sandbox, values: Mapping[str, str]) -> Problem | None:
        """Write the case's files and run its `before` commands."""
        for name in self.target.home_links:
            sandbox.link_from_real_home(name)
        for path, text in case.files.items():
            try:
                sandbox.write(path, fill(text, values))
            except OSError as error:
                return Problem("set_up", f"cannot write {path}: {error.strerror}")
        for args in case.before:
            done = execute(self._launch(case, args, sandbox, values), start=self.host.start)
            if done.exit_code != 0:
                ending = exit_or_outcome(done.outcome, done.exit_code)
                said = self.secrets.in_bytes(done.stderr or done.stdout).decode(errors="replace")
                detail = "; ".join(done.reasons) or quote(said.strip())
                text = f"before `{join(args)}` failed ({ending.replace('_', ' ')}): {detail}"
                return Problem(done.problems[0].kind if done.problems else "set_up", text)
        return None

    def _run_case(
        self, case: Case, sandbox: Sandbox, values: Mapping[str, str], obstacle: Problem | None
    ) -> Finished:
        for name in map(variable, variables_in(case)) if case.chain else ():
            if name not in values:
                obstacle = obstacle or Problem("set_up", f"no earlier step captured {name}")
        if obstacle := obstacle or self._prepare(case, sandbox, values):
            return Finished("not_started", problems=(obstacle,))
        driver = driver_for(case)
        driver.load()
        talk = partial(driver.talk, case=case, values=values, mask=self.secrets.in_text)
        return execute(self._launch(case, case.args, sandbox, values), talk, self.host.start)

    def _launch(
        self, case: Case, args: Sequence[str], sandbox: Sandbox, values: Mapping[str, str]
    ) -> Launch:
        argv = [*self.target.argv, *(fill(arg, values) for arg in args)]
        cwd = sandbox.folders.get(case.cwd) or str(sandbox.locate(case.cwd, self._outside))
        env, most = self._environments.of(case, values), self.suite.file.limits.stream_bytes
        return Launch(argv, cwd, env, case.timeout, most, self.stop)

    def _captured(self, case: Case, stdout: bytes, problems: list[Problem]) -> dict[str, str]:
        """The first match of each path, for later steps. One that finds nothing is a problem."""
        if not case.capture:
            return {}
        try:
            spans = find_documents(decode(stdout), case.json, self.suite.file.limits.json_depth)
        except JsonError as error:
            problems.append(Problem("result", f"nothing could be captured: stdout {error}"))
            return {}
        document = [value for value, _ in spans] if case.json == "lines" else spans[0][0]
        values = {}
        for name, path in case.capture.items():
            found = next((v for _, v in find_json(path, document) if v is not None), None)
            if found is None:
                problems.append(
                    Problem("result", f"capture.{name}: {path} finds no value in stdout")
                )
            else:
                values[variable(name)] = (
                    found if isinstance(found, str) else jsontext.dump(found).decode()
                )
        return values

    def _pinned_files(
        self, case: Case, sandbox: Sandbox, problems: list[Problem]
    ) -> dict[str, Data] | None:
        if not case.pin_files:
            return None
        try:
            left = sandbox.files_left(self.suite.file.limits.stream_bytes)
        except OSError as error:
            problems.append(Problem("result", f"cannot pin the files it left: {error.strerror}"))
            return None
        mask = self.secrets.in_bytes
        return {decode(mask(os.fsencode(name))): Data.of(mask(data)) for name, data in left.items()}

    def _record(
        self,
        case: Case,
        finished: Finished,
        paths: dict[str, list[str]],
        files: dict[str, Data] | None = None,
    ) -> Record:
        streams = [self.secrets.in_bytes(data) for data in (finished.stdout, finished.stderr)]
        if finished.outcome == "output_limit":
            # The limit may have cut through a secret, so the very end goes too.
            cut = self.secrets.longest
            streams = [data[: min(_KEPT_OF_A_FLOOD, max(0, len(data) - cut))] for data in streams]
        problems = self.secrets.in_json(finished.reasons)
        input_digest, fixture_digest = self.inputs.get(case.id, (None, None))
        return Record(
            id=case.id,
            args=self.secrets.in_json(case.args),
            exit_code=finished.exit_code,
            outcome=finished.outcome,
            signal=finished.signal,
            **_UNOBSERVED,
            cause=finished.problems[0].kind if finished.problems else None,
            notes=list(finished.notes),
            duration_ms=round(finished.seconds * 1000, 1),
            input_digest=input_digest,
            fixture_digest=fixture_digest,
            raw=Raw(Data.of(streams[0]), Data.of(streams[1]), paths, files, problems),
        )

    def _dispose(self, sandbox: Sandbox, name: str) -> None:
        try:
            if self._keep_in and not self.stop.is_set():
                self.secrets.in_folder(Path(sandbox.root))
                self._keep_in.mkdir(parents=True, exist_ok=True)
                kept = self._keep_in / name
                if kept.exists():  # a repeated run
                    kept = self._keep_in / f"{name}.{os.path.basename(sandbox.root)}"
                shutil.move(sandbox.root, kept)
            else:
                sandbox.remove()
        except OSError:
            pass  # a stray may hold it; open_runner ends those and then removes what is left


@contextmanager
def open_runner(
    suite: Suite, host: Host, target: Target, keep_in: Path | None = None
) -> Iterator[Runner]:
    """A runner that leaves no process and no sandbox behind, however the run ends."""
    with private_folder(host.scratch_parent()) as scratch:
        yield Runner(suite, host, target, str(scratch), keep_in)
