import os
import sys
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).parent))  # the `nox` script leaves this folder off
from parity.sessions import _install_project, _register

nox.options.sessions = ["check"]
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"

_register(
    lambda session, task: _install_project(session, "dev" if task == "check" else "run"),
    prefix="",
    venv_backend="uv|virtualenv",
)


@nox.session(default=False)
def tests(session: nox.Session) -> None:
    """Run this project's tests."""
    session.run(_install_project(session, "dev"), "-m", "pytest", "-n", "auto", *session.posargs)


@nox.session(
    name="tests-windows",
    default=False,
    venv_backend="uv|virtualenv" if sys.platform == "win32" else "none",
)
def tests_windows(session: nox.Session) -> None:
    """Run the tests on Windows CPython: natively, or through PARITY_WINDOWS_PYTHON."""
    if sys.platform == "win32":
        python = _install_project(session, "dev")
    elif launcher := os.environ.get("PARITY_WINDOWS_PYTHON"):
        python = str(Path(session.invoked_from, launcher)) if os.sep in launcher else launcher
    else:
        session.error("Set PARITY_WINDOWS_PYTHON to a program that starts Windows CPython")
    on_windows = "import sys; sys.exit(sys.platform != 'win32' and 'This is not Windows CPython.')"
    session.run(python, "-c", on_windows, external=True, log=False)
    session.run(python, "-m", "pytest", "-n", "auto", *session.posargs, external=True)


@nox.session(name="tests-agents", default=False)
def tests_agents(session: nox.Session) -> None:
    """Run the tests that install and drive real coding agents."""
    pytest = (_install_project(session, "dev"), "-m", "pytest", "tests/agents/real")
    session.run(*pytest, *session.posargs, env={"PARITY_TEST_AGENTS": "1"})


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Measure this project's speed."""
    session.run(_install_project(session, "dev"), "-m", "tests.bench", *session.posargs)
