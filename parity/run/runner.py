"""Running cases on one target: from a case to its raw record."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

from msgspec.structs import replace

from parity.base import platforms
from parity.base.commandline import join
from parity.base.console import tidying
from parity.base.display import quote
from parity.base.errors import ParityError
from parity.base.files import is_name, remove_tree
from parity.base.secrets import SECRETS
from parity.drivers import driver_for
from parity.hosts.native import Host
from parity.model.artifact import Data, Raw, Record
from parity.model.case import (
    NO_FIXTURE,
    SANDBOX_FOLDERS,
    VERSION,
    Case,
    expand,
    fill,
    variable,
    variables_in,
)
from parity.observe.output import decode
from parity.process.child import LEFT_A_CHILD, Child
from parity.process.launch import Finished, Launch, Problem, exit_or_outcome
from parity.process.leftovers import end_strays, private_folder
from parity.run.capture import captured
from parity.run.commands import Commands
from parity.run.inputs import Inputs
from parity.run.left_files import LeftFiles, odd_folder_names
from parity.run.masking import masked
from parity.run.sandbox import APP_DATA, Sandbox, mask_folder, open_up, walk
from parity.run.stage import Stage
from parity.suite.model import Suite
from parity.suite.variants import on_platform
from parity.targets.model import Target

_KEPT_OF_A_FLOOD = 2**20
_UNOBSERVED: dict[str, Any] = {"stdout_normalized": "", "stderr_normalized": "", "comparable": {}}


class Runner:
    """Use it through `open_runner`. Its methods may be called from many threads."""

    def __init__(
        self, suite: Suite, host: Host, target: Target, scratch: str, keep_in: Path | None
    ) -> None:
        self.suite, self.host, self.target = suite, host, target
        self.commands = Commands(suite, host, target)
        self.version = ""
        self.inputs: Mapping[str, Inputs] = {}
        self._scratch, self._keep_in = scratch, keep_in
        self._scratch_spellings = host.spellings(scratch)
        self._outside_spellings = {n: host.spellings(str(f)) for n, f in target.folders.items()}
        for name, folder in target.aliases:
            self._outside_spellings.setdefault(name, []).extend(host.spellings(str(folder)))
        self._windows, self._strict = host.platform == "win32", suite.file.strict
        self.bare_case = on_platform(suite.bare_case, platforms.family(host.platform))
        self._numbers = itertools.count(1)
        self._lock = Lock()
        self._built: dict[str, Sandbox | Problem] = {}
        self._untouched: list[Sandbox] = []

    def run_group(self, cases: Sequence[Case]) -> Generator[Record, None, None]:
        """Run the cases in order, in one sandbox. What they leave running ends after the last."""
        family = platforms.family(self.host.platform)
        last = next((case for case in reversed(cases) if case.runs_on(family)), None)
        name = cases[0].chain if is_name(cases[0].chain) else cases[0].id
        with self._stage(keep_as=name) as stage:
            filled, lacking = False, ""
            for case in cases:
                if not case.runs_on(family):
                    yield self._record(case, Finished("skipped"), {})
                    continue
                obstacle = None if filled else self._fill(stage.sandbox, cases[0])
                filled = obstacle is None
                if case.requires and filled and not lacking:
                    lacking = ", ".join(self.commands.lacking(case, stage))
                if lacking:  # the later steps of a chain build on this one
                    skipped = self._record(case, Finished("skipped"), {})
                    yield replace(skipped, skip_reason=f"PATH has no {lacking}")
                    continue
                finished = self._run_case(case, stage, obstacle)
                self.host.require_no_failure(
                    command_failed=not case.accepts_exit(finished.exit_code)
                )
                if case is last and stage.end_processes() and finished.outcome == "exited":
                    finished = finished._replace(
                        notes=(*dict.fromkeys((*finished.notes, LEFT_A_CHILD)),)
                    )
                yield self._gather(case, finished, stage)

    def _gather(self, case: Case, finished: Finished, stage: Stage) -> Record:
        """The record, with what the command left for later steps and in its sandbox."""
        problems, left = list(finished.problems), dict[str, Any]()
        if finished.outcome == "exited":
            depth = self.suite.file.limits.json_depth
            stage.values.update(captured(case, finished, depth, problems))
            left = self._left_behind(case, stage, problems)
            for name, reason in self.host.forbidden_names(stage.sandbox.folders).items():
                if name not in stage.bad_names:
                    problems.append(Problem("result", f"wrote {quote(name)}, {reason}"))
        record = self._record(
            case, finished._replace(problems=tuple(problems)), stage.paths, **left
        )
        if self._windows and self._strict and record.raw:
            record.raw.folders = odd_folder_names(stage.sandbox, (*case.args, *case.files))
        return record

    @contextmanager
    def staged(self, case: Case) -> Iterator[tuple[Launch, dict[str, str]]]:
        """A ready sandbox for another program to start the case in, and its placeholders."""
        with self._stage() as stage:
            if obstacle := self._fill(stage.sandbox, case) or self._prepare(case, stage):
                raise ParityError(f"{self.suite.path}: case {case.id!r}: {obstacle.text}.")
            launch = self.commands.of_the_cli(case, case.args, stage).launch
            try:
                yield launch._replace(has_input=True), stage.values
            finally:
                end_strays(stage.sandbox.root)

    @contextmanager
    def _stage(self, keep_as: str = "") -> Iterator[Stage]:
        stage = self._new_stage()
        try:
            yield stage
        finally:
            stage.end_processes()
            self._dispose(stage.sandbox, keep_as)

    def _new_stage(self) -> Stage:
        name = f"{next(self._numbers):06d}"  # one width, because a path's length can shift a table
        separator = "\\" if self._windows else "/"
        roots = [scratch + separator + name for scratch in self._scratch_spellings]
        paths = {k: [r + separator + f for r in roots] for k, f in SANDBOX_FOLDERS.items()}
        for key, folder in APP_DATA.items() if self._windows else ():
            paths[key] += [f"{home}\\AppData\\{folder}" for home in paths["<HOME>"]]
        paths |= {"<SANDBOX>": roots} | self._outside_spellings
        values = {key: known[0] for key, known in paths.items()} | {VERSION: self.version}
        spare = None
        with suppress(IndexError):
            spare = self._untouched.pop()
        sandbox = Sandbox(self._scratch + os.sep + name, spare)
        most = self.suite.file.limits.stream_bytes
        left = LeftFiles(sandbox, most, strict=self._strict, has_modes=not self._windows)
        return Stage(sandbox, paths, values, left)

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
                stage, spec = self._new_stage(), self.suite.file.fixtures[name]
                if (folder := self.suite.fixture_folder(name)).is_dir():
                    stage.sandbox.copy_fixture(folder)
                builder = replace(self.bare_case, before=spec.build, timeout=spec.timeout)
                try:
                    problem = self._prepare(builder, stage)
                finally:
                    stage.end_processes()
                stage.sandbox.unlink_app_data()  # each copy needs links of its own
                if problem:
                    problem = Problem(
                        problem.kind, f"building the fixture {name!r}: {problem.text}"
                    )
                self._built[name] = problem or stage.sandbox
            return self._built[name]

    def _prepare(self, case: Case, stage: Stage) -> Problem | None:
        """Write the case's files and stubs, and run its `setup` and `before` commands."""
        for name in self.target.home_links:
            stage.sandbox.link_from_real_home(name)
        if self._windows:
            stage.sandbox.link_app_data()
        for path, text in case.files.items():
            try:
                stage.sandbox.write(_with_variables(path, stage), expand(text, stage.values))
            except OSError as error:
                return Problem("set_up", f"cannot write {path}: {error.strerror}")
        try:
            if case.stubs or stage.has_stubs:
                self.commands.stubs(stage).provide(expand(case.stubs, stage.values))
                stage.has_stubs = True
            if self._strict and not (stage.has_started or self._windows) and _has_strict_umask():
                open_up(Path(stage.sandbox.root))
            if problem := self._run_first(case, "setup", stage):
                return problem
            # What `setup` made is given, like a fixture. What `before` makes is the CLI's doing.
            stage.before = stage.left.states() if case.pin_files == "changes" else {}
        except OSError as error:
            return Problem("set_up", f"cannot use {error.filename}: {error.strerror}")
        stage.bad_names = self.host.forbidden_names(stage.sandbox.folders)
        return self._run_first(case, "before", stage)

    def _run_first(self, case: Case, key: str, stage: Stage) -> Problem | None:
        start = self.commands.of_a_program if key == "setup" else self.commands.of_the_cli
        for words in getattr(case, key):
            if isinstance(command := start(case, words, stage), Problem):
                return command
            done = self.commands.run(command, Child.run_to_end, stage)
            if done.exit_code != 0:
                self.host.require_no_failure(command_failed=True)
                ending = exit_or_outcome(done.outcome, done.exit_code).replace("_", " ")
                said = SECRETS.in_bytes(
                    done.stderr or done.stdout, cut_short=done.outcome != "exited"
                )
                detail = "; ".join(done.reasons) or quote(decode(said).strip())
                text = f"{key} `{join(SECRETS.in_json(words))}` failed ({ending}): {detail}"
                is_the_clis = done.problems and key == "before"
                return Problem(done.problems[0].kind if is_the_clis else "set_up", text)
        return None

    def _run_case(self, case: Case, stage: Stage, obstacle: Problem | None) -> Finished:
        for name in map(variable, variables_in(case)) if case.chain else ():
            if name not in stage.values:
                obstacle = obstacle or Problem("set_up", f"no earlier step captured {name}")
        if obstacle := obstacle or self._prepare(case, stage):
            return Finished("not_started", problems=(obstacle,))
        command = (
            self.commands.of_a_program(case, [*case.command, *case.args], stage)
            if case.command
            else self.commands.of_the_cli(case, case.args, stage)
        )
        if isinstance(command, Problem):
            return Finished("not_started", problems=(command,))
        if isinstance(stdin := self._input(case, stage), Problem):
            return Finished("not_started", problems=(stdin,))
        if case.stubs:
            self.commands.stubs(stage).take_calls(case.stubs)  # those of the set-up do not count
        driver = driver_for(case)
        driver.load()
        launch = command.launch._replace(merges_streams=case.merge_streams)
        launch = launch._replace(has_input=launch.has_input or driver.sends_input(case))
        talk = partial(driver.talk, case=case, values=stage.values, stdin=stdin)
        done = self.commands.run(command._replace(launch=launch), talk, stage)
        if command.host is self.host:
            return done
        return done._replace(notes=(*done.notes, f"ran on Linux, as Wine has no {case.command[0]}"))

    def _input(self, case: Case, stage: Stage) -> bytes | Problem:
        if not case.stdin_file:
            return str(expand(case.stdin or "", stage.values)).encode()
        try:
            file = stage.sandbox.inside(
                stage.sandbox.locate(_with_variables(case.stdin_file, stage))
            )
            if not file.is_file():
                raise OSError(0, "there is no such file")
            return file.read_bytes()
        except OSError as error:
            return Problem("set_up", f"cannot read stdin_file {case.stdin_file}: {error.strerror}")

    def _left_behind(self, case: Case, stage: Stage, problems: list[Problem]) -> dict[str, Any]:
        """Fields of the raw record."""
        left: dict[str, Any] = {}
        if case.chain:
            left["variables"] = {
                n: stage.values[n] for n in map(variable, variables_in(case.expect))
            }
        try:
            if case.stubs:
                left["calls"] = self.commands.stubs(stage).take_calls(case.stubs)
            if case.pin_files == "changes":
                left["files"] = stage.left.changes(stage.before)
            elif case.pin_files:
                globs = case.pin_files if isinstance(case.pin_files, list) else None
                left["files"] = stage.left.pinned(globs)
            for declared, keys in case.expect.get("files", {}).items():
                path, content = expand(declared, {VERSION: self.version}), not keys.get("absent")
                found = stage.left.sought(_with_variables(path, stage), content=content)
                left.setdefault("sought", {})[path] = found
        except OSError as error:
            problems.append(Problem("result", f"cannot pin the files it left: {error.strerror}"))
        return left

    def _record(
        self,
        case: Case,
        finished: Finished,
        paths: dict[str, list[str]],
        **left: Any,
    ) -> Record:
        streams = finished.stdout, finished.stderr
        if finished.outcome == "output_limit":  # masked first: a cut could halve a secret
            stdout, stderr = (SECRETS.in_bytes(data, cut_short=True) for data in streams)
            streams = stdout[:_KEPT_OF_A_FLOOD], stderr[:_KEPT_OF_A_FLOOD]
        input_digest, fixture_digest = self.inputs.get(case.id, (None, None))
        record = Record(
            id=case.id,
            args=case.args,
            exit_code=finished.exit_code,
            outcome=finished.outcome,
            signal=finished.signal,
            **_UNOBSERVED,
            cause=finished.problems[0].kind if finished.problems else None,
            notes=list(finished.notes),
            hints=self._hints(case),
            duration_ms=round(finished.seconds * 1000, 1),
            input_digest=input_digest,
            fixture_digest=fixture_digest,
            raw=Raw(
                Data.of(streams[0]),
                Data.of(streams[1]),
                dict(paths),
                problems=finished.reasons,
                **left,
            ),
        )
        return masked(record)

    def _hints(self, case: Case) -> list[str]:
        if not self.host.emulator:
            return []
        folder = self.suite.fixture_folder(case.fixture)
        paths = (
            [(name, path.is_symlink()) for name, path in walk(folder)] if folder.is_dir() else []
        )
        paths += [(re.sub("^<([A-Z]+)>", r"@\1", name), False) for name in case.files]
        reason = self.host.cannot_reproduce(paths)
        return [f"has files that cannot be given as they are: {reason}"] if reason else []

    def _dispose(self, sandbox: Sandbox, name: str) -> None:
        with suppress(OSError, RecursionError):  # open_runner then removes what is left
            if self._keep_in and name and not self.commands.stop.is_set():
                mask_folder(Path(sandbox.root))
                self._keep_in.mkdir(parents=True, exist_ok=True)
                kept = self._keep_in / name
                if os.path.lexists(kept):  # a repeated run
                    kept = self._keep_in / f"{name}.{os.path.basename(sandbox.root)}"
                shutil.move(sandbox.root, kept)
            elif not self._windows and sandbox.is_untouched():
                self._untouched.append(sandbox)
            else:
                remove_tree(sandbox.root)


def _with_variables(path: str, stage: Stage) -> str:
    """A captured path may be a whole one, in the sandbox."""
    path = fill(path, {name: stage.values[name] for name in map(variable, variables_in(path))})
    for name in SANDBOX_FOLDERS:
        for folder in (each for each in stage.paths[name] if path.startswith(each)):
            return name + path.removeprefix(folder).replace("\\", "/")
    return path


@cache
def _has_strict_umask() -> bool:
    """Whether a new file is closed to others. Setting the umask to read it would race."""
    with tempfile.TemporaryDirectory() as folder:
        (probe := Path(folder, "probe")).touch()
        return probe.stat().st_mode & 0o044 != 0o044


@contextmanager
def open_runner(
    suite: Suite, host: Host, target: Target, keep_in: Path | None = None
) -> Iterator[Runner]:
    """A runner that leaves no process and no sandbox behind, however the run ends."""
    known = len(SECRETS)
    with private_folder(*host.scratch_place()) as scratch:
        try:
            yield Runner(suite, host, target, str(scratch), keep_in)
        finally:
            if keep_in and keep_in.exists() and len(SECRETS) > known:
                with tidying(f"mask the secrets in {keep_in}"):
                    mask_folder(keep_in)
