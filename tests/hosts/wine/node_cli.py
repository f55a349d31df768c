"""A Node CLI for tests under Wine: it runs its first argument as JavaScript."""

import psutil

UNDER_WINE = ("--platform", "windows")
_SOURCE = """
const [fs, os, path, cp] = ["fs", "os", "path", "child_process"].map((name) => require(name));
const out = (data) => process.stdout.write(data);
const args = process.argv.slice(3);
const idle = () => setInterval(() => {}, 1000);
const idler = (stdio) =>
  cp.spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio, detached: true });
eval(process.argv[2]);
"""


def node_suite(space, *tables):
    space.suite(*tables, command=[space.write("cli.js", _SOURCE)])


def strict_suite(space, *tables):
    node_suite(space, *tables)
    space.write("cases/demo/suite.toml", "strict = true\n" + space.read("cases/demo/suite.toml"))


def stdout(record):
    return record["raw"]["stdout"].get("text", "")


def survivors(record):
    """The processes that still work in this case's sandbox."""
    sandbox = record["raw"]["paths"]["<SANDBOX>"][0][2:].replace("\\", "/")
    return [p for p in psutil.process_iter(["cwd"]) if sandbox in (p.info["cwd"] or "")]
