"""From `--suite` to a suite file."""

from pathlib import Path

from parity.errors import ParityError, suggestion
from parity.project import Project

SUITE_FILE = "suite.toml"


def bundled_folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    return package / "cases" if (package / "cases").is_dir() else package.parent / "cases"


def suites_in(folder: Path) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(folder.glob(f"*/{SUITE_FILE}"))}


def locate_suite(project: Project, wanted: str | None) -> Path:
    own = suites_in(project.cases)
    name = wanted or project.settings.suite
    if not name:
        if len(own) == 1:
            return next(iter(own.values()))
        if own:
            raise ParityError(
                f"{project.cases} has several suites. Pass --suite: {', '.join(own)}."
            )
        raise ParityError(
            f"there is no suite in {project.cases}. Start one with `parity init --cli-command "
            f"CMD`, or pass --suite (bundled: {', '.join(suites_in(bundled_folder()))})."
        )
    named = suites_in(bundled_folder()) | own
    if name in named:
        return named[name]
    path = (Path.cwd() if wanted else project.root) / name
    if path.is_dir():
        path /= SUITE_FILE
    if path.is_file():
        return path.resolve()
    raise ParityError(f"there is no suite {name!r}, and no file {path}. {suggestion(name, named)}")
