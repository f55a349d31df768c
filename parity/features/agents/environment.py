"""An agent's environment. As a script, it applies that environment after an exec prefix.

The prefix runs as the user, so that it can reach a key store. Only the standard library is used.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase


def passed_on(
    caller: Mapping[str, str], passed: Iterable[str], own: Mapping[str, str]
) -> dict[str, str]:
    globs = [glob.upper() for glob in passed]
    kept = {k: v for k, v in caller.items() if any(fnmatchcase(k.upper(), g) for g in globs)}
    return kept | dict(own)


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    variables = passed_on(os.environ, plan["passed"], plan["own"])
    if sys.platform == "win32":
        sys.exit(subprocess.call(plan["argv"], env=variables))
    os.execve(plan["argv"][0], plan["argv"], variables)
