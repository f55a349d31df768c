"""One module for each command: a function of its name, whose annotated parameters are its flags.

Nox's own interpreter imports this file, so it uses only the standard library.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

_FILES = {path.stem.replace("_", "-"): path for path in Path(__file__).parent.glob("[a-z]*.py")}
NAMES = sorted(_FILES)


def summary(name: str) -> str:
    """The module's one-line docstring, read without importing it."""
    with _FILES[name].open(encoding="utf-8") as file:
        return file.readline().strip('"\n')


def load(name: str) -> Callable[..., Any]:
    module = _FILES[name].stem
    function: Callable[..., Any] = getattr(import_module(f"{__name__}.{module}"), module)
    return function


def guard(name: str, given: Mapping[str, Any]) -> AbstractContextManager[None]:
    """What a command's own `guard` does around every attempt to run it, even a mistyped one."""
    module = import_module(f"{__name__}.{_FILES[name].stem}") if name in _FILES else None
    return getattr(module, "guard", lambda _: nullcontext())(given)
