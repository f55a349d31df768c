"""Other runners of the same 500 cases, with a file for each case."""

import shutil

from tests.bench.timing import Command

TRANSCRIPT = "  $ /bin/echo {n}\n  {wanted}\n"
LIT_SETTINGS = (
    "import lit.formats\nconfig.suffixes = ['.t']\nconfig.test_format = lit.formats.ShTest()\n"
)
# A case's text, and the arguments before the cases' folder.
PEERS = {
    "testscript": ("exec /bin/echo {n}\nstdout '^{wanted}$'\n", None),
    "lit": ("RUN: /bin/echo {n} | grep -qx {wanted}\n", ["-q", "-j2"]),
    "prysk": (TRANSCRIPT, ["-q"]),
    "cram": (TRANSCRIPT, ["-q"]),
}


def installed(bench):
    """Each one on PATH, once it has been seen to fail a wrong case."""
    for name in filter(shutil.which, PEERS):
        bench.once(command(bench, name, "wrong", {1: 2})._replace(exit_code=1))
        yield name, command(bench, name, "right", {n: n for n in range(500)})


def command(bench, name, folder, wanted):
    text, flags = PEERS[name]
    folder = f"{name}-{folder}"
    bench.space.write(f"{folder}/lit.cfg", LIT_SETTINGS)
    files = [
        bench.space.write(f"{folder}/{n}.t", text.format(n=n, wanted=w)) for n, w in wanted.items()
    ]
    return Command([name, *files] if flags is None else [name, *flags, folder])
