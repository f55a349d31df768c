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
