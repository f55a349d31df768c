import shutil

import pytest

from tests.support.workspace import case


@pytest.fixture
def gated(space):
    """A committed project whose CLI is one of its own files."""
    space.write("cli.py", "print('hello')\n")
    space.write("README.md", "<!-- parity:baseline -->\n<!-- /parity -->\n")
    space.write("codes.json", '["E_A"]')
    space.write(
        "codes.md", "|Code|Meaning|Comparable|Remediation|\n|-|-|-|-|\n|E_A|First.|Yes|Retry.|\n"
    )
    space.suite(
        "[errors]\nsources = ['codes.json']\npage = 'codes.md'",
        case("greet", expect={"stdout_exact": "hello", "stderr_exact": ""}),
        command=["../../cli.py"],
    )
    space.parity("docs").expect(0)
    if shutil.which("git"):
        space.commit()
    return space
