import pytest

from parity.checks.agreement import check_agreement
from tests.support.artifacts import ran, replay
from tests.support.workspace import case

ERRORS = "[errors]\npattern = '^E:(\\w+)'\n"


@pytest.fixture
def findings(space):
    """Replays one case as macOS and as Windows, and compares the two."""

    def compare(mac, windows, *tables, **keys):
        suite = space.suite(ERRORS, *tables, case("c", "", **keys))
        sides = {
            "macos": replay(suite, "darwin", {"c": mac}),
            "windows": replay(suite, "win32", {"c": windows}),
        }
        return [finding.message for finding in check_agreement(sides)]

    return compare


def messages(**sides):
    return [finding.message for finding in check_agreement(sides)]


def test_a_json_difference_has_its_exact_path(findings):
    mac, windows = (
        f'{{"items": [{{"children": [0, {{"status": "{s}"}}]}}]}}' for s in ("completed", "pending")
    )
    assert findings(ran(mac), ran(windows), comparable=["stdout_json"]) == [
        "parity:c.comparable.stdoutJson.items[0].children[1].status differs "
        '(macos="completed" windows="pending")'
    ]


def test_codes_are_compared_and_detail_is_not(findings):
    assert findings(ran("", "E:A ENOENT", 1), ran("", "E:A not found", 1), exit_code=1) == []
    assert findings(ran("", "E:A", 1), ran("", "E:B", 1), exit_code=1) == [
        'parity:c normalized error code mismatch (macos="A" windows="B")'
    ]


def test_codes_are_compared_when_a_case_fails_unexpectedly(findings):
    assert "error code mismatch" in findings(ran("", "E:A", 1), ran("", "E:B", 1))[0]


def test_exit_codes_are_compared(findings):
    assert findings(ran("", "E:A", 1), ran("", "E:A", 2), exit_code=1) == [
        "parity:c.exitCode differs (macos=1 windows=2)"
    ]


def test_the_baseline_is_not_checked_again(findings):
    assert findings(ran("wrong"), ran("wrong"), expect={"stdout_exact": "right"}) == []


def test_fingerprints_are_compared_on_failing_cases_too(findings):
    assert findings(
        ran("", "E:A a/b\n", 1), ran("", "E:A a\\b\r\n", 1), exit_code=1, shape_parity=True
    ) == [
        "parity:c.shape.stderr.crlfCount differs (macos=0 windows=1)",
        "parity:c.shape.stderr.backslashCount differs (macos=0 windows=1)",
    ]


def test_native_newlines_excuse_crlf_and_nothing_else(findings):
    native = "[shape]\nnative_newlines = true"
    assert findings(ran("a/b\n"), ran("a\\b\r\n"), native, shape_parity=True) == [
        "parity:c.shape.stdout.backslashCount differs (macos=0 windows=1)"
    ]


@pytest.mark.parametrize(
    "outcome", ["timed_out", "signaled", "output_limit", "not_started", "skipped"]
)
def test_sides_that_ended_equally_badly_do_not_agree(findings, outcome):
    assert len(findings(ran(outcome=outcome), ran(outcome=outcome))) == 2


def test_a_comparable_that_no_side_could_make_is_a_finding(findings):
    found = findings(ran("{"), ran("{"), comparable=["stdout_json"])
    assert [("could not be made" in message) for message in found] == [True, True]


def test_a_declared_skip_is_accepted_only_where_it_was_declared(findings):
    assert findings(ran(outcome="skipped"), ran("x"), platforms=["windows"]) == []
    assert "was skipped" in findings(ran("x"), ran(outcome="skipped"), platforms=["windows"])[0]


def test_a_fixture_changed_by_autocrlf_is_named_as_that(findings):
    assert "autocrlf" in findings(ran(fixture_digest="a-1"), ran(fixture_digest="a-2"))[0]
    assert "in its content" in findings(ran(fixture_digest="a-1"), ran(fixture_digest="b-2"))[0]


def test_sequences_and_rules_must_match(space):
    runs = {"a": ran(), "b": ran()}
    first = replay(space.suite(case("a", shape_parity=True), case("b")), "linux", runs)
    noise = "[[noise]]\npattern = 'x'"
    second = replay(space.suite(noise, case("b"), case("a")), "darwin", runs)
    found = "\n".join(messages(x=first, y=second))
    assert "parity:a.sequence.shapeParity differs (x=true y=false)" in found
    assert "parity:sequence.order[0] differs" in found
    assert "parity:policy.noise differs" in found


def test_a_missing_case_or_field_is_a_finding_even_on_every_side(space):
    suite = space.suite(case("a", shape_parity=True), case("b"))
    x, y = (replay(suite, platform, {"a": ran(), "b": ran()}) for platform in ("linux", "darwin"))
    del y.records[1]
    assert messages(x=x, y=y) == ["parity:b is missing from y"]
    del x.records[1]
    for side in x, y:
        side.records[0].comparable, side.records[0].shape = {}, None
    found = messages(x=x, y=y)
    assert "parity:b is missing from x, y" in found
    assert "parity:a on x: comparable.stdout is missing" in found
    assert "parity:a on y: shape is missing" in found
