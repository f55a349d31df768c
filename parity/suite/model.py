"""Every key of a suite file."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from parity.base.tomlkeys import Keys, doc
from parity.model.case import Case
from parity.model.policy import ErrorRule, NoiseRule, Policy, Projection, Redaction, ShapeRule
from parity.suite.agent_cases import AgentCase, AgentSettings

FORMAT_VERSION = 1


class TargetSpec(Keys, frozen=True):
    command: Annotated[list[str], doc("The CLI: on PATH, or a path from the suite's folder.")] = []
    entry: Annotated[str, doc("The entry point or built file, from a checkout's root.")] = ""
    build: Annotated[list[str], doc("The command that builds a checkout that is not Node's.")] = []
    package: Annotated[str, doc("An npm package to install and run, as `--package` does.")] = ""
    bin: Annotated[str, doc("Which of a package's commands to run.")] = ""
    node: Annotated[str, doc("The Node range to provide, where the target names none.")] = ""
    stand_in: Annotated[str, doc("An imitation of the CLI, for projects that opt in.")] = ""
    version_args: Annotated[tuple[str, ...], doc("Arguments that print the version.")] = (
        "--version",
    )


class Errors(ErrorRule, frozen=True):
    sources: Annotated[list[str], doc("Files, from a checkout's root, that export the codes.")] = []
    export: Annotated[str, doc("The name that the codes are exported under.")] = ""
    page: Annotated[str, doc("The Markdown reference page, from a checkout's root.")] = ""
    stand_in_source: Annotated[str, doc("The stand-in's codes, from the suite's folder.")] = ""
    stand_in_page: Annotated[str, doc("The page for those, from the project's root.")] = ""


class Limits(Keys, frozen=True):
    stream_bytes: Annotated[int, doc("Most bytes a case may write to a stream.", gt=0)] = 2**26
    json_depth: Annotated[int, doc("Deepest JSON a case may print.", gt=0, le=1000)] = 200
    cases: Annotated[int, doc("Most cases, after formats and sweeps expand.", gt=0)] = 100_000


class GoldenSettings(Keys, frozen=True):
    folder: Annotated[str, doc("Where the goldens are, from the suite's folder.")] = "golden"
    placeholders: Annotated[dict[str, str], doc("Other names for placeholders in goldens.")] = {}


class AuditSettings(Keys, frozen=True):
    own_lines: Annotated[
        list[str], doc("Stray lines that the CLI has printed before; no rule may hide them.")
    ] = []


class BuiltFixture(Keys, frozen=True):
    build: Annotated[
        list[list[str]], doc("CLI arguments run once; each case gets a copy of the result.")
    ]
    timeout: Annotated[float, doc("Seconds for each command.", gt=0, le=1e6)] = 120


class SuiteFile(Keys, frozen=True):
    format: Annotated[int, doc("The suite format's version.", gt=0)] = FORMAT_VERSION
    name: Annotated[str, doc("Else the folder's name, for a `suite.toml`, or the file's.")] = ""
    target: TargetSpec = TargetSpec()
    errors: Errors | None = None
    shape: ShapeRule = ShapeRule()
    noise: list[NoiseRule] = []
    redact: list[Redaction] = []
    projections: dict[str, Projection] = {}
    limits: Limits = Limits()
    golden: GoldenSettings = GoldenSettings()
    audit: AuditSettings = AuditSettings()
    fixtures: dict[str, BuiltFixture] = {}
    vars: Annotated[dict[str, str], doc("Defaults for `<var:name>`; `--var` overrides.")] = {}
    formats: Annotated[dict[str, list[str]], doc("Arguments put in front, per format.")] = {}
    defaults: Annotated[dict[str, Any], doc("Any case key, for every case.")] = {}
    case: Annotated[list[dict[str, Any]], doc("The cases, in order.")] = []
    agents: AgentSettings = AgentSettings()
    agent_case: list[AgentCase] = []


class Origin(NamedTuple):
    """The `[[case]]` table that a format's or a sweep's run came from."""

    id: str
    line: int


class Suite(NamedTuple):
    name: str
    path: Path
    file: SuiteFile
    cases: list[Case]  # with defaults, formats, sweeps and variables applied
    origins: dict[str, Origin]
    bare_case: Case  # the defaults' environment and files, for commands that are not cases

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def golden_folder(self) -> Path:
        return self.folder / self.file.golden.folder

    @property
    def policy(self) -> Policy:
        file, errors = self.file, self.file.errors
        rule = None
        if errors and (errors.pattern or errors.json_path):
            rule = ErrorRule(errors.pattern, errors.json_path, errors.stream, errors.fallback)
        return Policy(
            rule, file.shape, file.noise, file.redact, file.projections, file.limits.json_depth
        )

    def fixture_folder(self, name: str) -> Path:
        return self.folder / "fixtures" / name

    def golden_path(self, case: Case, family: str) -> Path:
        subfolder = family if case.golden == "per-platform" else ""
        return self.golden_folder / subfolder / f"{case.id}.golden"
