import codecs
import shutil
import sys

import pytest

from tests.support.workspace import REPO, case

ERRORS = """[errors]
pattern = '(E_\\w+)'
sources = ["src/codes.ts", "src/copy.py"]
export = "CODES"
page = "docs/codes.md"
"""
PAGE = """# Codes

| Code | Meaning | Comparable? | Remediation |
| --- | --- | --- | --- |
| `E_A` | Café is closed. | Yes | Wait. |
| `E_B` | Second. | No | Mend it. |

The end."""


def export(space, *names):
    members = ", ".join(f"{name}: 'E_{name}'" for name in names)
    space.write("src/codes.ts", f"export const CODES = {{ {members} }} as const;\n")


def expecting(space, code):
    space.suite(ERRORS, case("fails", "exit(1)", exit_code=1, expect={"stderr_code": code}))


@pytest.fixture
def sync(space):
    expecting(space, "E_A")
    export(space, "A", "B")
    space.write("src/copy.py", "CODES = {'A': 'E_A'}\n")
    space.write("docs/codes.md", PAGE)
    return lambda *args, **options: space.parity("sync-error-codes", *args, **options)


def test_a_new_code_fails_until_its_row_is_filled_in(space, sync):
    sync("--check").expect(0, "2 codes")
    export(space, "A", "B", "C")
    sync("--check").expect(1, "E_C is in", "+| `E_C` | TODO", "with: parity sync-error-codes\n")
    assert space.read("docs/codes.md") == PAGE
    sync().expect(0, "E_C is not filled in", "UNFINISHED")
    sync("--check").expect(1, "E_C is not filled in")
    filled = space.read("docs/codes.md").replace("TODO | TODO | TODO", "Third. | Yes | Retry.")
    space.write("docs/codes.md", filled)
    sync("--check", cwd="src").expect(0, "3 codes")


def test_a_stale_row_stays_until_it_is_pruned(space, sync):
    export(space, "A")
    sync("--check").expect(1, "E_B has a row", "-| `E_B`", "parity sync-error-codes --prune")
    sync().expect(0, "--prune")
    sync("--check", "--prune").expect(2, "cannot --prune")
    assert space.read("docs/codes.md") == PAGE
    sync("--prune").expect(0)
    assert space.read("docs/codes.md") == PAGE.replace("| `E_B` | Second. | No | Mend it. |\n", "")


@pytest.mark.parametrize(("code", "problem"), [("E_B", "not marked comparable"), ("E_Z", "lacks")])
def test_a_case_may_expect_only_a_comparable_code(space, sync, code, problem):
    expecting(space, code)
    sync("--check").expect(1, f"{code} is expected by fails", problem)


@pytest.mark.parametrize(
    ("copy", "problem"),
    [("{'Z': 'E_Z'}", "E_Z is in"), ("{'A': 'E_B', 'B': 'E_A'}", "E_A is the value of A")],
)
def test_a_copy_must_agree_on_what_it_has(space, sync, copy, problem):
    space.write("src/copy.py", f"CODES = {copy}\n")
    sync("--check").expect(1, problem, "copy.py")


@pytest.mark.parametrize("source", ["const CODES = { A: 'E_A', ...more }", "const CODES = {}"])
def test_an_unreadable_export_writes_nothing(space, sync, source):
    space.write("src/codes.ts", source)
    sync("--prune").expect(2, "codes.ts")
    assert space.read("docs/codes.md") == PAGE


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_a_page_keeps_its_encoding_and_line_endings(space, sync, mark, encoding):
    def saved(text):
        return mark + text.replace("\n", "\r\n").encode(encoding)

    page = space.write("docs/codes.md", saved(PAGE))
    export(space, "A", "B", "C")
    sync().expect(0)
    grown = PAGE.replace("Mend it. |\n", "Mend it. |\n| `E_C` | TODO | TODO | TODO |\n")
    assert page.read_bytes() == saved(grown)


def test_a_checkout_has_its_own_source_and_page(space, sync):
    for folder in "src", "docs":
        shutil.copytree(space.root / folder, space.root / "other" / folder)
    export(space, "A", "B", "C")
    sync("--check").expect(1)
    sync("--check", "--checkout", "other").expect(0)
    sync("--check", env={"PARITY_CHECKOUT": "other"}).expect(0)
    sync("--check", "--checkout", "nowhere").expect(2, "nowhere is not a folder")


def test_flags_need_no_suite_and_start_a_missing_table(space):
    space.write("codes.json", '["E_B", "E_A"]')
    space.write("notes.md", "Kept.")
    command = ("sync-error-codes", "--source", "codes.json", "--doc", "notes.md")
    space.parity(*command[:3]).expect(2, "Pass --doc")
    space.parity(*command[:4], "codes.json").expect(2, "not Markdown")
    space.parity(*command, "--check").expect(1, "table is missing")
    space.parity(*command).expect(0)
    assert space.read("notes.md").startswith("Kept.\n\n| Code")
    space.parity(*command, "--check").expect(1, "E_A is not filled in", "E_B is not filled in")


def test_this_repository_checks_the_stand_in_and_says_so(space):
    result = space.run(sys.executable, "-m", "invoke", "sync-error-codes", "--check", cwd=REPO)
    result.expect(0, "24 codes", "STAND-IN")
