import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity.base.display import code_span, visible
from parity.base.files import SavedText
from parity.features.reference.page import Page
from parity.model.case import Case
from tests.support.workspace import case


def marked(*tables):
    return "".join(f"<!-- parity:{table} -->\n<!-- /parity -->\n\n" for table in tables)


def cells(text):
    return [[row.cells for row in table[1:]] for table in Page(None, SavedText(text)).tables()]


@pytest.fixture(autouse=True)
def suite(space):
    space.write("codes.json", '["E_USED", "E_IDLE"]')
    return space.suite(
        "[errors]\npattern = '(E_\\w+)'\nsources = ['codes.json']",
        case("greet", "a|b", "two words", shape_parity=True, expect={"stdout_exact": "1.10"}),
        case("fail", "x", exit_code=3, fixture="empty", expect={"stderr_code": "E_USED"}),
        case("online", "x", live=True),
    )


def test_suite_tables_say_what_the_suite_declares(space):
    tables = ("sequence", "baseline demo", "where-checks-run", "code-coverage cases/demo")
    space.write("docs/deep/page.md", marked(*tables))
    space.parity("docs", cwd="docs").expect(0, "4 tables")
    sequence, baseline, checks, coverage = cells(space.read("docs/deep/page.md"))
    assert sequence == [
        ["1", "greet", 'a|b "two words"', "none", "all"],
        ["2", "fail", "x", "empty", "all"],
    ]
    assert baseline == [
        ["greet", "0", "stdout is 1.10", "stdout", "yes"],
        ["fail", "3", "code E_USED", "failure", "no"],
    ]
    assert ["Failure codes agree", "compare", "the compare job", "fail"] in checks
    assert ["Fingerprints agree", "compare", "the compare job", "greet"] in checks
    assert coverage == [["E_USED", "fail"], ["E_IDLE", "no case"]]


def test_the_reference_describes_every_task_flag_and_key(space):
    space.write("README.md", marked("tasks", "flags", "settings", "suite-keys", "case-keys"))
    space.parity("docs").expect(0)
    tasks, flags, settings, suite_keys, case_keys = tables = cells(space.read("README.md"))
    assert "sync-error-codes" in dict(tasks)
    assert ["--prune", "", "sync-error-codes"] in [row[:3] for row in flags]
    assert ["cases", "string", '"cases"'] in [row[:3] for row in settings]
    assert ["noise[].pattern", "string", "required"] in [row[:3] for row in suite_keys]
    assert {f.encode_name for f in msgspec.structs.fields(Case)} <= {row[0] for row in case_keys}
    assert [row[0] for table in tables for row in table if not row[-1]] == []


def test_drift_fails_until_regenerated_and_a_second_run_changes_nothing(space, suite):
    page = space.write("README.md", marked("sequence"))
    space.parity("docs").expect(0, "Updated")
    before = page.read_bytes(), page.stat().st_mtime_ns
    space.parity("docs").expect(0)
    space.parity("docs", "--check").expect(0)
    suite.write_text(suite.read_text() + case("added-and-wider", "x"))
    result = space.parity("docs", "--check").expect(1, "README.md:1", "with: parity docs")
    changed = [
        line for line in result.out.splitlines() if line.startswith(("    | +|", "    | -|"))
    ]
    assert changed == ["    | +| 3 | `added-and-wider` | `x` | none | all |"]
    assert (page.read_bytes(), page.stat().st_mtime_ns) == before
    space.parity("docs").expect(0)
    space.parity("docs", "--check").expect(0)


def test_a_formatters_padding_is_no_drift(space):
    space.write("README.md", marked("code-coverage").replace(
        "<!-- /", "| Code | Exercised by |\n| :-- | --- |\n| `E_USED` | `fail` |\n"
        "| `E_IDLE` | no case |\n<!-- /"
    ))  # fmt: skip
    space.parity("docs", "--check").expect(0)


def test_everything_outside_the_markers_keeps_its_bytes(space):
    head = (
        f"é  \n\n```\n{marked('example')}```\nSee `<!-- parity:x -->`.\n<!-- parity:sequence -->\n"
    )
    head, tail = head.replace("\n", "\r\n"), "<!-- /parity -->\r\nNo final newline"
    page = space.write("README.md", f"{head}old\r\n{tail}".encode("utf-16"))
    space.write("docs/latin.md", b"caf\xe9")
    space.parity("docs").expect(0, "1 table")
    text = page.read_bytes().decode("utf-16")
    assert text.startswith(head) and text.endswith(tail) and "`greet`" in text
    assert text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (marked("sequense"), "Did you mean 'sequence'?"),
        (marked("sequence other"), "no suite 'other'"),
        ("<!-- parity:sequence -->\nProse.\n\n" + marked("baseline"), "z.md:1 has no"),
        ("<!-- /parity -->\n", "out of place"),
        ("Text <!-- parity:sequence --> text\n", "out of place"),
    ],
)
def test_a_bad_marker_stops_every_write(space, text, problem):
    space.write("a.md", marked("sequence"))
    space.write("z.md", text)
    space.parity("docs").expect(2, "z.md:1", problem)
    assert (space.read("a.md"), space.read("z.md")) == (marked("sequence"), text)


def test_no_marked_table_is_not_a_pass(space):
    space.parity("docs", "--check").expect(2, "has a marked table")


@given(st.text("a`|\\*<>&\n ", min_size=1, max_size=12))
def test_any_text_stays_in_its_cell(text):
    assert cells(f"| a | b |\n|-|-|\n| {code_span(text)} | end |") == [
        [[visible(text).strip(), "end"]]
    ]


def test_a_number_that_no_float_holds_is_printed_whole(space):
    space.suite(case("a", expect={"stdout_json_text": "[0.12345678901234567890123]"}))
    space.write("README.md", "<!-- parity:baseline -->\n<!-- /parity -->\n")
    space.parity("docs").expect(0)
    assert "[0.12345678901234567890123]" in space.read("README.md")
