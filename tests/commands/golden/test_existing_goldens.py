"""A project that brings its own golden files, whose placeholders have other names."""

import sys
from pathlib import Path

from tests.support.workspace import case

SUITE = r"""
[errors]
json_path = "$.error.code"
pattern = '^error\[(\w+)\]'

[golden.placeholders]
"<DATA>" = "<ROOT>/data"
"<ROOT>" = "<REPO>"

[formats]
table = ["-o", "table"]
json = ["-o", "json"]

[fixtures.seeded]
build = [["-o", "json", "import", "rows.json"]]

[defaults]
env.QUOTES_MOCK = "1"
cwd = "<ROOT>"
fixture = "seeded"
formats = ["table", "json"]
"""
GOLDENS = {
    "quote.table": "exit: 0\n--- stdout\nACME      42  \n--- stderr\n",
    "quote.json": 'exit: 0\n--- stdout\n["ACME", 42]\n--- stderr\n',
    "unknown.table": "exit: 3\n--- stdout\n--- stderr\nerror[NOT_FOUND]\n",
    "unknown.json": 'exit: 3\n--- stdout\n--- stderr\n{"error": {"code": "NOT_FOUND"}}\n',
    "where.table": "exit: 0\n--- stdout\n<ROOT>/data/quotes.db <REPO>\n--- stderr\n",
}


def test_hand_written_goldens_carry_over(space):
    space.write("rows.json", '[["ACME", 42]]')
    space.suite(
        SUITE,
        case("quote", "quote", "ACME"),
        case("unknown", "quote", "NOPE"),
        case("where", "where", formats=["table"]),
        command=[sys.executable, Path(__file__).with_name("quotes_cli.py")],
    )
    for name, text in GOLDENS.items():
        space.write(f"cases/demo/golden/{name}.golden", text)
    space.parity("golden").expect(0, "5 of 5 cases held")
    result, cases = space.collect()
    result.expect(0)
    for name in "unknown.table", "unknown.json":
        assert cases[name]["comparable"] == {"failure": {"code": "NOT_FOUND"}}
    space.write("rows.json", '[["ACME", 43]]')
    space.parity("golden").expect(1, "3 of 5 cases held")
