"""Wildcards, regexes, exclusions, any order, merged streams and any failure."""

import pytest

from parity.base.commandline import join
from parity.base.errors import suggestion
from tests.support.artifacts import ran, save
from tests.support.workspace import PUPPET, case

LIKE = {"stdout_like": "built [..] in [..]ms\n...\ndone"}


def compare(space, linux, windows, *, strict=False):
    if strict:
        space.write(
            "cases/demo/suite.toml", "strict = true\n" + space.read("cases/demo/suite.toml")
        )
    sides = (
        save(space, "l.json", "linux", {"a": linux}),
        save(space, "w.json", "win32", {"a": windows}),
    )
    return space.parity("compare", "--linux", sides[0], "--windows", sides[1])


def test_a_failed_pattern_shows_only_the_line_that_broke(space):
    space.suite(case("a", r"out('built x in 12ms\nstep\nfailed\n')", expect=LIKE))
    result = space.parity("collect").expect(1, "|  built [..] in [..]ms", "| -done", "| +failed")
    assert "12ms" not in result.text


def test_compare_masks_what_a_wildcard_matched_and_nothing_else(space):
    space.suite(case("a", "", expect=LIKE))
    linux = ran("built a in 1ms\ndone\n")
    compare(space, linux, ran("built b in 22ms\nmore\ndone\n")).expect(0)
    compare(space, linux, ran("built b in 22s\ndone\n")).expect(1, "22s")
    compare(space, linux, ran("built b in 2ms \ndone\n"), strict=True).expect(1)
    compare(space, linux, ran("built b in 2ms\r\ndone\r\n")).expect(1)


def test_a_regex_masks_nothing(space):
    space.suite(case("a", "", expect={"stdout_matches": [r"^id=\d+$"]}))
    compare(space, ran("id=1\n"), ran("id=2\n")).expect(1)


def test_each_kind_of_text_can_fail_on_each_stream(space):
    both = r"[w('start\nid=12\ndebug: x\n') for w in (out, err)]"
    wrong = {"like": "start\n[..]", "matches": [r"^id=\d$"], "excludes": ["debug:"]}
    right = {"like": "start\n...", "matches": [r"^id=\d+$"], "excludes": ["Traceback"]}
    for keys, code, summary in (wrong, 1, "0 of 6"), (right, 0, "6 of 6"):
        space.suite(
            *(
                case(f"{stream}-{verb}", both, expect={f"{stream}_{verb}": value})
                for stream in ("stdout", "stderr")
                for verb, value in keys.items()
            )
        )
        space.parity("collect").expect(code, summary)
    space.parity("audit").expect(0, "excluded text")


def test_no_rule_hides_an_excluded_text(space):
    rules = "[[redact]]\npattern = 'token \\w+'\n[[noise]]\npattern = '^warn'"
    expect = {"stdout_excludes": ["hunter"], "stderr_excludes": ["warn"]}
    space.suite(rules, case("a", "out('token hunter'); err('warning')", expect=expect))
    space.parity("collect").expect(1, "2 findings")


def test_exact_text_has_no_wildcards(space):
    space.suite(case("a", r"out('a 1\nb')", expect={"stdout_exact": "a [..]\n..."}))
    space.parity("collect").expect(1)


@pytest.mark.parametrize(
    "keys",
    [
        {"expect": {"stdout_like": "..."}},
        {"expect": {"stderr_like": "[..] [..]\n...\n"}},
        {"expect": {"stdout_matches": [".*"]}},
        {"expect": {"stdout_matches": ["a|"]}},
        {"expect": {"stdout_matches": ["("]}},
        {"expect": {"stdout_excludes": [""]}},
        {"expect": {"files": {"a": {"like": "..."}}}},
        {"expect": {"files": {"a": {"absent": True, "exact": "x"}}}},
        {"expect": {"files": {"../a": {}}}},
        {"expect": {"calls": {"editor": []}}},
        {"merge_streams": True, "expect": {"stderr_excludes": ["x"]}},
        {"merge_streams": True, "expect": {"stderr_exact": ""}},
        {"unordered": ["rows"]},
        {"stdin": "a", "stdin_file": "a"},
        {"setup": [[]]},
    ],
    ids=str,
)
def test_a_check_that_could_not_fail_or_pass_is_refused(space, keys):
    space.suite(case("a", "pass", **keys))
    space.parity("collect").expect(2, "case 'a'")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("stdout_not_includes", "stdout_excludes"),
        ("stdout_exludes", "stdout_excludes"),
        ("stdout_include", "stdout_includes"),
        ("stderr_json", "Choose from"),
        ("ordered", "Choose from"),
    ],
)
def test_a_suggestion_is_never_the_opposite(typed, offered):
    keys = "stdout_includes", "stdout_excludes", "stdout_json", "unordered"
    assert suggestion(typed, keys).replace("Did you mean '", "").startswith(offered)


def test_lines_in_any_order_are_still_counted(space):
    space.suite(case("a", "", unordered=["stdout"]))
    compare(space, ran(" b\na\na\n"), ran("a\n b\na\n")).expect(0)
    compare(space, ran("b\na\na\n"), ran("a\nb\nb\n")).expect(1)
    space.suite(
        case(
            "exact",
            r"out('b\n  c\na\n')",
            unordered=["stdout"],
            expect={"stdout_exact": "a\nb\n  c"},
        ),
        case(
            "like",
            r"out('b 1\n  c\na\n')",
            unordered=["stdout"],
            expect={"stdout_like": "  c\na\nb [..]"},
        ),
    )
    space.parity("collect").expect(0)


def test_only_the_named_array_is_in_any_order(space):
    space.suite(case("a", "", unordered=["$.rows", "$.rows[*].tags"]))
    linux = ran('{"rows": [{"tags": [2, 1]}, {"tags": [1, 3]}], "steps": [1, 2]}')
    compare(
        space, linux, ran('{"rows": [{"tags": [3, 1]}, {"tags": [1, 2]}], "steps": [1, 2]}')
    ).expect(0)
    compare(
        space, linux, ran('{"rows": [{"tags": [2, 1]}, {"tags": [1, 3]}], "steps": [2, 1]}')
    ).expect(1)
    expect = {"stdout_json": {"rows": ["b", "c", "a"]}}
    space.suite(
        case("a", """out('{"rows": ["c", "a", "b"]}')""", unordered=["$.rows"], expect=expect)
    )
    space.parity("golden", "--update").expect(0)
    assert '{"rows": ["a", "b", "c"]}' in space.read("cases/demo/golden/a.golden")


def test_merged_streams_keep_their_order(space):
    code = r"out('a\n'); err('b\n'); out('c\n'); exit(3)"
    space.suite(case("a", code, merge_streams=True, exit_code="nonzero"))
    assert space.collect()[1]["a"]["comparable"] == {"stdout": "a\nb\nc"}


def test_any_failure_is_no_success_and_no_timeout(space):
    space.suite(
        case("fails", "exit(7)", exit_code="nonzero"),
        case("succeeds", "pass", exit_code="nonzero"),
        case("hangs", "time.sleep(60)", exit_code="nonzero", timeout=0.3),
    )
    space.parity("collect").expect(1, "expected=nonzero actual=0", "hangs timed out", "1 of 3")
    space.suite(case("a", "", exit_code="nonzero"))
    compare(space, ran(exit_code=1), ran(exit_code=2)).expect(0, "different codes")
    compare(space, ran(exit_code=1), ran(exit_code=0)).expect(1)


def test_drift_masks_wildcards_in_a_stable_case(space):
    code = """out('{"took": %d, "ok": true}' % time.time_ns())"""
    space.suite(case("a", code, stable=True, expect={"stdout_like": '{"took": [..], "ok": true}'}))
    space.parity("drift", "--compare", join(PUPPET)).expect(0)
