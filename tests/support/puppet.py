"""A CLI for tests: it runs its first argument as Python, with byte-exact `out` and `err`."""

import os
import sys
import time


def write(stream, data):
    stream.buffer.write(data.encode() if isinstance(data, str) else data)
    stream.buffer.flush()


names = {
    "out": lambda data: write(sys.stdout, data),
    "err": lambda data: write(sys.stderr, data),
    "args": sys.argv[2:],
    "env": os.environ,
    "exit": sys.exit,
    "os": os,
    "sys": sys,
    "time": time,
}
if sys.argv[1:] == ["--version"]:
    write(sys.stdout, os.environ.get("PUPPET_VERSION", "puppet 1.2.3\n"))
else:
    exec(sys.argv[1], names)
