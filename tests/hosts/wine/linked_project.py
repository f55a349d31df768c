"""A workspace laid out as pnpm would, whose packages report what they resolved."""

import json
import os

# Two versions of `leaf`, a cycle, a scope, and a package that two others share.
_STORE = {
    "left@1": ["leaf@1", "@s/shared@1"],
    "right@1": ["leaf@2", "@s/shared@1", "left@1"],
    "leaf@1": [],
    "leaf@2": [],
    "@s/shared@1": ["right@1"],
}
_CLI = """
const [left, lib] = [require("left"), require("lib")];
const same = left.needs["@s/shared"] === lib.right.needs["@s/shared"];
console.log(left.needs.leaf.id, lib.right.needs.leaf.id, require("leaf").id, same, __dirname);
if (process.argv[2] === "scribble") require("fs").writeFileSync(require.resolve("leaf"), "");
"""
RESOLVED = "leaf@1 leaf@2 leaf@2 true <ROOT>/packages/cli"


def _name(package):
    return package.rpartition("@")[0]


def write_linked_project(space):
    """Returns the entry point."""

    def modules(package):
        return f"node_modules/.pnpm/{package.replace('/', '+')}/node_modules"

    def link(holder, package, real=None):
        path = space.root / holder / _name(package)
        path.parent.mkdir(parents=True, exist_ok=True)
        real = space.root / (real or f"{modules(package)}/{_name(package)}")
        path.symlink_to(os.path.relpath(real, path.parent))

    for package, needs in _STORE.items():
        names = json.dumps([_name(need) for need in needs])
        source = f"exports.id = '{package}'; exports.needs = {{}};\n"
        source += f"for (const name of {names}) exports.needs[name] = require(name);\n"
        space.write(f"{modules(package)}/{_name(package)}/index.js", source)
        for need in needs:
            link(modules(package), need)
    space.write("package.json", '{"private": true}')
    space.write("packages/lib/index.js", 'exports.right = require("right");')
    link("packages/lib/node_modules", "right@1")
    link("packages/cli/node_modules", "left@1")
    link("packages/cli/node_modules", "leaf@2")
    link("packages/cli/node_modules", "lib@0", "packages/lib")
    return space.write("packages/cli/cli.js", _CLI)
