"""Every key of a suite file."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import UNSET, UnsetType

from parity.policy import ErrorRule, NoiseRule, Policy, Projection, Redaction, ShapeRule, doc
from parity.schema import Table
from parity.suite.agent_cases import AgentCase, AgentSettings

FORMAT_VERSION = 1
NO_FIXTURE = ("none", "empty")

Comparable = Literal["stdout", "stderr", "stdout_json", "failure"]
JsonMode = Literal["document", "lines", "embedded"]
McpMethod = Literal["tools/list", "resources/list", "resources/templates/list", "prompts/list"]


class TargetSpec(Table, frozen=True):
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


class Limits(Table, frozen=True):
    stream_bytes: Annotated[int, doc("Most bytes a case may write to a stream.", gt=0)] = 2**26
    json_depth: Annotated[int, doc("Deepest JSON a case may print.", gt=0, le=1000)] = 200
    cases: Annotated[int, doc("Most cases, after formats and sweeps expand.", gt=0)] = 100_000


class GoldenSettings(Table, frozen=True):
    folder: Annotated[str, doc("Where the goldens are, from the suite's folder.")] = "golden"
    placeholders: Annotated[dict[str, str], doc("Other names for placeholders in goldens.")] = {}


class AuditSettings(Table, frozen=True):
    own_lines: Annotated[
        list[str], doc("Stray lines that the CLI has printed before; no rule may hide them.")
    ] = []


class BuiltFixture(Table, frozen=True):
    build: Annotated[
        list[list[str]], doc("CLI arguments run once; each case gets a copy of the result.")
    ]
    timeout: Annotated[float, doc("Seconds for each command.", gt=0, le=1e6)] = 120


class Expect(Table, frozen=True):
    stdout_exact: Annotated[str | None, doc("The whole normalized stdout.")] = None
    stderr_exact: Annotated[str | None, doc("The whole normalized stderr.")] = None
    stdout_includes: Annotated[list[str], doc("Texts that normalized stdout holds.")] = []
    stderr_includes: Annotated[list[str], doc("Texts that normalized stderr holds.")] = []
    stderr_code: Annotated[str | None, doc("The failure's code, found by `[errors]`.")] = None
    stdout_json: Annotated[Any | UnsetType, doc("The JSON on stdout, once projected.")] = UNSET
    stdout_json_text: Annotated[str, doc("The same as JSON text, which can hold `null`.")] = ""
    stdout_schema: Annotated[
        str | dict[str, Any] | None, doc("A JSON Schema for stdout, inline or a file's path.")
    ] = None


class McpRequest(Table, frozen=True):
    method: Annotated[McpMethod | None, doc("What to list, across all pages.")] = None
    tool: Annotated[str, doc("The tool to call.")] = ""
    arguments: Annotated[dict[str, Any], doc("The tool's arguments.")] = {}
    handshake: Annotated[
        Literal["initialize", "discover"], doc("`discover` opens the stateless 2026 protocol.")
    ] = "initialize"
    shutdown_code: Annotated[int, doc("The server's exit code once its input closes.")] = 0


class Sweep(Table, frozen=True):
    var: Annotated[str, doc("The variable that takes each value.")]
    file: Annotated[str, doc("The values, one a line, from the suite's folder.")]
    jobs: Annotated[int, doc("Most runs at once; 0 for no bound.", ge=0)] = 0
    rate: Annotated[float, doc("Most runs started in a second; 0 for no bound.", ge=0)] = 0


class Case(Table, frozen=True):
    id: Annotated[str, doc("Letters, digits, `.`, `_` and `-`; also a file name.")]
    args: Annotated[list[str], doc("The CLI's arguments.")] = []
    exit_code: Annotated[int | None, doc("Else what the golden says, else 0.")] = None
    fixture: Annotated[str, doc("`none`, `empty`, or a folder in `fixtures/`.")] = "none"
    files: Annotated[dict[str, str], doc("Text files to write into the sandbox first.")] = {}
    shape_parity: Annotated[bool, doc("Count CRLFs and backslashes, and compare them.")] = False
    comparable: Annotated[list[Comparable] | None, doc("What `compare` holds equal.")] = None
    expect: Annotated[Expect, doc("The baseline.")] = Expect()
    json: Annotated[JsonMode, doc("How stdout holds its JSON.")] = "document"
    projection: Annotated[str, doc("The `[projections]` entry for its JSON.")] = ""
    stdin: Annotated[str | None, doc("Text for standard input; else it is empty.")] = None
    env: Annotated[dict[str, str], doc("Variables to set.")] = {}
    pass_env: Annotated[list[str], doc("Variables to pass on from the caller.")] = []
    secret_env: Annotated[list[str], doc("Variables to pass on and mask in all output.")] = []
    before: Annotated[list[list[str]], doc("CLI arguments to run first; each must exit 0.")] = []
    timeout: Annotated[float, doc("Seconds for each command.", gt=0, le=1e6)] = 15
    groups: Annotated[list[str], doc("Names for `--group`.")] = []
    cwd: Annotated[str, doc("The working folder.")] = "<TMPDIR>"
    platforms: Annotated[
        list[Literal["linux", "macos", "windows"]], doc("Where it runs; elsewhere it is skipped.")
    ] = []
    formats: Annotated[list[str], doc("One run for each of these `[formats]`.")] = []
    per_format: Annotated[dict[str, dict[str, Any]], doc("Case keys for one format only.")] = {}
    golden: Annotated[
        Literal["shared", "per-platform", "none"], doc("Which golden files the case has.")
    ] = "shared"
    pin_files: Annotated[bool, doc("Pin and compare the files left in `<TMPDIR>`.")] = False
    chain: Annotated[str, doc("Cases of one chain run in order, in one sandbox.")] = ""
    capture: Annotated[dict[str, str], doc("Variables for later steps, by JSONPath.")] = {}
    live: Annotated[bool, doc("It reaches the network, so only `drift` runs it.")] = False
    stable: Annotated[bool, doc("`drift --compare` also holds its values equal.")] = False
    new_only: Annotated[bool, doc("`drift --compare` skips the old build.")] = False
    sweep: Annotated[Sweep | None, doc("Run it once for each value in a file.")] = None
    mcp: Annotated[McpRequest | None, doc("Speak MCP to the target over stdio.")] = None


class SuiteFile(Table, frozen=True):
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
