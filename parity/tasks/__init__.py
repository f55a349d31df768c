"""The Invoke tasks. A `tasks.py` needs only `from parity.tasks import namespace`."""

import pkgutil
from importlib import import_module

from invoke.collection import Collection

__all__ = ["namespace"]

# Each module here holds the one task of its name, and imports the core only when it runs.
namespace = Collection(
    *(
        getattr(import_module(f"{__name__}.{module.name}"), module.name)
        for module in pkgutil.iter_modules(__path__)
        if module.name not in ("flags", "wiring")
    )
)
