import pytest
from hypothesis import HealthCheck, given, settings

from parity.observe.observation import Observation
from parity.store.goldens import parse, render, snapshot
from tests.support.artifacts import ran, replay, save
from tests.support.strategies import SAVED_FORMS, output_bytes, undecoded
from tests.support.workspace import ELSEWHERE, HERE, case, posix_only

GOLDEN = "cases/demo/golden"
OTHER_PLATFORM = {"macos": "darwin", "linux": "linux"}[ELSEWHERE]


def prints(text, case_id="a", **keys):
    return case(case_id, f"out({text!a})", **keys)


def files(space):
    folder = space.root / GOLDEN
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.golden"))


def test_a_missing_golden_fails_and_update_writes_the_layout(space):
    space.suite(case("a", r"out('in ' + os.getcwd() + '\n'); err('warn\n'); exit(3)"))
    space.parity("golden").expect(1, "a.golden is missing", "parity golden --case a --update")
    space.parity("golden", "--update").expect(0, "created")
    assert (
        space.read(f"{GOLDEN}/a.golden") == "exit: 3\n--- stdout\nin <TMPDIR>\n--- stderr\nwarn\n"
    )
    space.parity("golden").expect(0)
    space.parity("collect").expect(0)  # the exit code comes from the golden


@pytest.mark.parametrize(
    ("changed", "shown"),
    [
        ("a/b \n", "+a/b<SP>"),
        ("a\\b\n", "+a\\b"),
        ("a/b\r\n", "⟦CR⟧"),
        ("a/b", "⟦NO-EOL⟧"),
        ("a/b\n\n", "+"),
    ],
    ids=["space", "backslash", "crlf", "no-newline", "blank-line"],
)
def test_a_golden_is_exact(space, changed, shown):
    space.write(f"{GOLDEN}/a.golden", "exit: 0\n--- stdout\na/b\n--- stderr\n")
    space.suite(prints(changed))
    result = space.parity("golden").expect(1, "a.golden.stdout differs", shown)
    assert result.out.splitlines()[-1].endswith("--update")


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_golden_matches_however_it_was_saved_and_keeps_that_form(space, form):
    text = "exit: 0\n--- stdout\né\n--- stderr\n"
    path = space.write(f"{GOLDEN}/a.golden", SAVED_FORMS[form](text))
    space.suite(prints("é\n"))
    space.parity("golden").expect(0)
    space.suite(prints("ü\n"))
    space.parity("golden", "--update").expect(0, "updated")
    assert path.read_bytes() == SAVED_FORMS[form](text.replace("é", "ü"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(output_bytes, output_bytes)
def test_a_file_gives_back_the_bytes_that_were_pinned(space, stdout, stderr):
    artifact = replay(space.suite(case("a")), "linux", {"a": ran(stdout, stderr)})
    pinned = snapshot(Observation(artifact, *next(artifact.results())), {}, fold_crlf=False)
    text = render(pinned)
    assert parse(text) == pinned
    assert "\r" not in text
    assert [undecoded(parse(text)[stream]) for stream in ("stdout", "stderr")] == [stdout, stderr]


def test_a_marker_line_in_a_stream_stays_in_that_stream(space):
    space.suite(prints("x\n--- stderr\n"))
    space.parity("golden", "--update").expect(0)
    space.parity("golden").expect(0)
    space.suite(case("a", r"out('x\n'); err('--- stderr\n')"))
    space.parity("golden").expect(1)


def test_update_writes_only_what_changed(space):
    space.suite(prints("1"), prints("2", "b"))
    space.parity("golden", env={"UPDATE_GOLDEN": "0"}).expect(1)
    space.parity("golden", env={"UPDATE_GOLDEN": "1"}).expect(0)
    before = (space.root / GOLDEN / "a.golden").stat().st_mtime_ns
    space.parity("golden", "--update").expect(0, "No golden changed")
    space.suite(prints("1"), prints("3", "b"))
    assert "a.golden" not in space.parity("golden", "--update").expect(0, "b.golden").out
    assert (space.root / GOLDEN / "a.golden").stat().st_mtime_ns == before


@pytest.mark.parametrize(
    "bad",
    [
        case("bad", "time.sleep(300)", timeout=1),
        pytest.param(case("bad", "os.abort()"), marks=posix_only("abort is exit 3 on Windows")),
        case("bad", "pass", before=[["exit(1)"]]),
        case("bad", "exit(1)", exit_code=0),
    ],
    ids=["timeout", "crash", "before", "exit-code"],
)
def test_a_broken_run_is_never_pinned(space, bad):
    space.suite(bad, prints("1", "good"))
    space.parity("golden", "--update").expect(1, f"{HERE}:bad")
    assert files(space) == ["good.golden"]


def test_a_damaged_golden_fails_and_can_be_mended(space):
    space.suite(prints("1"))
    space.write(f"{GOLDEN}/a.golden", "<<<<<<< HEAD\nexit: 0\n")
    space.parity("golden").expect(1, "is damaged")
    space.parity("golden", "--update").expect(0)
    space.parity("golden").expect(0)


def test_orphans_are_judged_from_the_declared_cases(space):
    space.suite(
        prints("1"),
        prints("2", "b", golden="per-platform"),
        prints("3", "away", platforms=[ELSEWHERE]),
    )
    kept = ["away.golden", f"{ELSEWHERE}/b.golden"]
    for name in (*kept, "gone.golden"):
        space.write(f"{GOLDEN}/{name}", "exit: 0\n--- stdout\n--- stderr\n")
    space.parity("golden", "--update", "--case", "b").expect(0)
    space.parity("golden", "--update", "--case", "a").expect(0)
    assert len(files(space)) == 5
    space.parity("golden").expect(1, "gone.golden belongs to no case", "1 finding")
    space.parity("golden", "--update").expect(0, "removed")
    assert files(space) == sorted([*kept, "a.golden", f"{HERE}/b.golden"])


def test_another_platforms_goldens_come_from_its_artifact(space):
    space.suite(prints("here\n", golden="per-platform"), prints("same\n", "b"))
    space.parity("golden", "--update").expect(0)
    save(space, "ci.json", OTHER_PLATFORM, {"a": ran("there\n"), "b": ran("same\n")})
    space.parity("golden", "--from-artifact", "ci.json").expect(1, "is missing")
    space.parity("golden", "--update", "--from-artifact", "ci.json").expect(0)
    assert "there" in space.read(f"{GOLDEN}/{ELSEWHERE}/a.golden")
    save(space, "ci.json", OTHER_PLATFORM, {"a": ran("there\n"), "b": ran("other\n")})
    space.parity("golden", "--update", "--from-artifact", "ci.json").expect(1, "per-platform")
    space.parity("golden").expect(0)
    space.suite(prints("edited\n"), prints("same\n", "b"))
    space.parity("golden", "--from-artifact", "ci.json").expect(2, "does not hold the case 'a'")


def test_redactions_and_noise_leave_the_rest_exact(space):
    code = (
        r"""out('{"at":  %d, "n": 1}\n' % time.time_ns()); """
        r"""err('(node:1) ExperimentalWarning: x\ntook %dns\n' % time.time_ns())"""
    )
    rules = "[[redact]]\njson_path = '$.at'\n[[redact]]\npattern = '\\d+ns'\nreplacement = '<TIME>'"
    space.suite(rules, case("a", code))
    space.parity("golden", "--update").expect(0)
    expected = 'exit: 0\n--- stdout\n{"at":  "<REDACTED>", "n": 1}\n--- stderr\ntook <TIME>\n'
    assert space.read(f"{GOLDEN}/a.golden") == expected
    space.parity("golden").expect(0)


@pytest.mark.parametrize(
    ("left", "path"),
    [
        ({"d/a": "1", "bin": "\0", "extra": ""}, "files.extra"),
        ({"d/a": "1"}, "files.bin"),
        ({"d/a": "2", "bin": "\0"}, 'files["d/a"]'),
        ({"d/a": "1", "bin": "\0\0"}, "files.bin"),
    ],
    ids=["extra", "missing", "text", "binary"],
)
def test_pinned_files_are_strict_and_comparable(space, left, path):
    def writes(content):
        space.write("content", repr(content))

    code = "os.mkdir('d')\nfor name, text in eval(open(args[0]).read()).items():"
    code += " print(text, end='', file=open(name, 'w'))"
    space.suite(case("a", code, "<ROOT>/content", pin_files=True))
    writes({"d/a": "1", "bin": "\0"})
    space.parity("golden", "--update").expect(0)
    space.parity("golden").expect(0)
    space.parity("collect", "--label", "first").expect(0)
    writes(left)
    space.parity("golden").expect(1, f"a.golden.{path} differs")
    space.parity("collect", "--label", "second").expect(0)
    space.parity("compare").expect(1, f"a.comparable.{path} differs")


def test_native_newlines_share_one_golden(space):
    space.suite("[shape]\nnative_newlines = true", case("a"))
    space.write(f"{GOLDEN}/a.golden", "exit: 0\n--- stdout\nx\n--- stderr\n")
    for platform, code in ("win32", 0), ("linux", 1):
        save(space, "ci.json", platform, {"a": ran("x\r\n")})
        space.parity("golden", "--from-artifact", "ci.json").expect(code)


@pytest.mark.skipif(HERE != "linux", reason="only Linux allows a name that is not Unicode")
def test_a_file_whose_name_is_not_utf8_can_be_pinned(space):
    space.suite(case("a", r"open(b'a\xff', 'w')", pin_files=True))
    space.parity("golden", "--update").expect(0)
    assert "--- file a⟦0xFF⟧\n" in space.read(f"{GOLDEN}/a.golden")
    space.parity("golden").expect(0)


@pytest.mark.parametrize(
    ("printed", "pinned"),
    [(b"a\0b\0\n\0", "⟦UTF-16-LE⟧ab\n"), (b"\xff\xfe\n", "⟦0xFF⟧⟦0xFE⟧\n")],
)
def test_a_golden_is_read_in_the_codec_that_it_names(space, printed, pinned):
    space.write(f"{GOLDEN}/a.golden", f"exit: 0\n--- stdout\n{pinned}--- stderr\n")
    space.suite(prints(printed))
    space.parity("golden").expect(0)
    space.suite(prints(printed + b"\n\0"))
    space.parity("golden").expect(1)


def test_update_blesses_neither_a_new_exit_code_nor_a_broken_expectation(space):
    space.suite(prints("ok"), prints("ok", "b", expect={"stdout_includes": ["ok"]}))
    space.parity("golden", "--update").expect(0)
    pinned = [space.read(f"{GOLDEN}/{name}.golden") for name in "ab"]
    wrong = prints("no", "b", expect={"stdout_includes": ["ok"]})
    space.suite(case("a", "raise KeyError('boom')"), wrong)
    space.parity("golden", "--update").expect(
        1, "set exit_code = 1", "KeyError", 'does not include "ok"'
    )
    assert [space.read(f"{GOLDEN}/{name}.golden") for name in "ab"] == pinned
    space.suite(case("a", "exit(1)", exit_code=1), prints("ok", "b"))
    space.parity("golden", "--update").expect(0, "updated")


@pytest.mark.parametrize("other", ["cases/demo/slow.toml", "cases/next/suite.toml"])
def test_another_suites_goldens_are_not_orphans(space, other):
    text = space.suite("[golden]\nfolder = '../demo/golden'", prints("1", "theirs")).read_text()
    space.write(other, text)
    space.suite(prints("2", "ours"))
    space.parity("golden", "--update", "--suite", other).expect(0)
    space.write(f"{GOLDEN}/gone.golden", "")
    space.write(other, text + "half = [")
    space.parity("golden", "--update", "--suite", "demo").expect(0, "may be another suite's")
    space.write(other, text)
    space.parity("golden", "--update", "--suite", "demo").expect(0, "removed")
    assert files(space) == ["ours.golden", "theirs.golden"]


def test_if_any_skips_only_a_suite_with_no_golden_at_all(space):
    space.suite(prints("1"), prints("2", "b"))
    space.parity("golden", "--if-any").expect(0, "SKIPPED")
    space.parity("golden", "--update", "--case", "a").expect(0)
    space.parity("golden", "--if-any").expect(1, "b.golden is missing")
