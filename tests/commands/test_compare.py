import json
import shutil

import pytest

from parity.model.artifact import Selection, TargetInfo
from tests.support.artifacts import ran, save
from tests.support.workspace import HERE, case

FINE = {"a": ran("one\ntwo"), "b": ran()}


@pytest.fixture(autouse=True)
def mac(space):
    space.suite(
        "[errors]\npattern = 'E:(.)'\nfallback = 'GENERIC'", case("a", "pass"), case("b", "pass")
    )
    save(space, "sides/mac.json", "darwin", FINE)


def compare(space, *args):
    return space.parity("compare", "--dir", "sides", *args)


def test_three_sides_name_the_odd_one_out_with_a_diff(space):
    save(space, "sides/deep/er/linux.json", "linux", FINE)
    save(space, "sides/windows.json", "win32", FINE | {"a": ran("one\ntwo\u200b")})
    result = compare(space, "--json", "report.json")
    result.expect(
        1, "parity:a.comparable.stdout differs", "windows is the odd one out", "+two<U+200B>"
    )
    statuses = space.json("report.json")["cases"][0]["statuses"]
    assert statuses == {"linux": "pass", "macos": "pass", "windows": "FAIL"}


def test_one_artifact_is_exit_2(space):
    compare(space).expect(2, "two or more")


def test_the_same_run_twice_is_exit_2_however_it_was_copied(space):
    space.write("sides/copy.json", space.read("sides/mac.json").replace("\n", "\r\n"))
    compare(space).expect(2, "the same run")


def test_a_filtered_run_needs_allow_partial(space):
    save(space, "sides/w.json", "win32", {"a": FINE["a"]}, selection=Selection(True, ["a"]))
    compare(space).expect(2, "--allow-partial")
    compare(space, "--allow-partial").expect(0, "1 of 1 case held", "only some of the cases")


def test_filtered_runs_that_share_no_case_are_exit_2(space):
    save(space, "sides/w.json", "win32", {"a": FINE["a"]}, selection=Selection(True, ["a"]))
    save(space, "sides/l.json", "linux", {"b": FINE["b"]}, selection=Selection(True, ["b"]))
    compare(space, "--allow-partial").expect(2, "nothing was compared")


def test_require_goes_by_the_recorded_platform(space):
    save(space, "wine.json", "win32", FINE, emulator="wine")
    sides = ("compare", "--mac", "sides/mac.json", "--windows", "wine.json", "--require")
    space.parity(*sides, "macos,windows").expect(2, "Wine counts only as windows-wine")
    space.parity(*sides, "macos,windows-wine").expect(0, "was recorded on windows-wine")
    space.parity(*sides, "macos,widows").expect(2, "Did you mean 'windows'?")


def test_two_commits_are_a_finding_unless_allowed(space):
    for platform, commit in ("darwin", "aaa"), ("win32", "bbb"):
        target = TargetInfo("checkout", ["tool"], commit=commit)
        save(space, f"builds/{platform}.json", platform, FINE, target=target)
    space.parity("compare", "--dir", "builds").expect(1, "target.commit differs")
    space.parity("compare", "--dir", "builds", "--allow-different-builds").expect(0)


def test_the_stand_in_never_meets_a_real_target(space):
    save(space, "sides/l.json", "linux", FINE, target=TargetInfo("stand-in", ["x"]))
    compare(space).expect(2, "ran the stand-in")


def test_different_suites_are_exit_2_until_one_is_chosen(space):
    save(space, "sides/l.json", "linux", FINE)
    save(space, "sides/other.json", "linux", FINE, suite="other")
    compare(space).expect(2, "different suites")
    compare(space, "--suite", "demo").expect(0)


def test_weak_agreement_gets_warnings(space):
    for name in "xy":
        save(space, f"{name}.json", "linux", FINE | {"b": ran("", "boom", 1)})
    space.parity("compare", "--artifact", "old=x.json", "--artifact", "y.json").expect(
        0, "old and linux are from the same platform", "fallback code GENERIC", "its own baseline"
    )


def test_a_folder_may_hold_other_json_but_no_damaged_artifact(space):
    save(space, "sides/l.json", "linux", FINE)
    space.write("sides/report.json", "{}")
    compare(space).expect(0, "report.json is not an artifact")
    space.write("sides/windows.json", space.read("sides/l.json")[:200])
    compare(space).expect(2, "windows.json")


def test_with_no_flag_it_reads_the_suites_folder_and_passes_over_a_rerun(space):
    space.parity("compare").expect(2, "parity collect")
    for args in [], ["--label", "again"], ["--case", "a"]:
        space.parity("collect", *args).expect(0)
    space.parity("compare").expect(0, "2 of 2 cases held")


def test_shards_are_joined_and_none_may_be_missing_or_doubled(space):
    steps = [
        case(name, "out(repr(os.listdir())); open(args[0], 'w')", name, chain="c") for name in "xy"
    ]
    space.suite(case("a", "out('1')"), *steps, case("b", "out('2')"), case("c", "pass"))
    folder = space.root / ".parity/artifacts/demo"
    space.parity("collect", "--label", "whole").expect(0)
    space.parity("collect", "--shard", "1/2").expect(0, "2 of 2 cases held")
    space.parity("compare").expect(2, "missing shard 2/2")
    space.parity("collect", "--shard", "2/2").expect(0, "3 of 3 cases held")
    space.parity("compare").expect(0, "5 of 5 cases held")
    shutil.copy(folder / f"{HERE}.shard-1-of-2.json", folder / "copy.json")
    space.parity("compare").expect(2, "shard 1/2", "twice")
    space.parity("collect", "--shard", "1/3", "--output", folder / "copy.json").expect(0)
    space.parity("compare").expect(2, "shards of different runs")
    space.parity("collect", "--shard", "1/5").expect(2, "at most 4 ways")


def node_collector_file(space, name, platform, detail, code="A"):
    failure = {"code": code, "detail": detail}
    step = {"id": "a", "fixture": "none", "args": [], "expectedExitCode": 1, "expected": {}}
    record = {
        "id": "a",
        "args": [],
        "exitCode": 1,
        "stdoutNormalized": "",
        "stderrNormalized": detail,
    }
    record |= {"failure": failure, "comparable": {"failure": failure}}
    document = {"schemaVersion": "ndx/cli-smoke-parity/v1", "platform": platform}
    space.write(name, json.dumps(document | {"sequence": [step], "cases": [record]}))


def test_the_node_collectors_files_compare_with_each_other_and_with_ours(space):
    space.suite(
        "[errors]\npattern = 'E:(.)'", case("a", exit_code=1, shape_parity=True, env={"A": "1"})
    )
    node_collector_file(space, "theirs/mac.json", "darwin", "ENOENT")
    node_collector_file(space, "theirs/windows.json", "win32", "not found")
    save(space, "theirs/linux.json", "linux", {"a": ran("", "E:A", 1)})
    space.parity("compare", "--dir", "theirs").expect(0, "went unchecked")
    node_collector_file(space, "theirs/windows.json", "win32", "not found", code="B")
    space.parity("compare", "--dir", "theirs").expect(1, "error code mismatch")
    shutil.copy(space.root / "theirs/mac.json", space.root / "theirs/windows.json")
    space.parity("compare", "--dir", "theirs").expect(2, "the same run")


def test_the_suite_names_the_fallback_code_for_the_node_collectors_files(space):
    for platform in "darwin", "win32":
        node_collector_file(space, f"theirs/{platform}.json", platform, "boom", code="GENERIC")
    space.parity("compare", "--dir", "theirs").expect(0, "fallback code GENERIC")


def test_a_difference_in_padding_is_traced_to_the_folders_length(space):
    for name, platform, folder in ("mac", "darwin", "/t/w"), ("linux", "linux", "/t/longer"):
        printed = ran(f"{'WHERE':{len(folder)}} x\n{folder} y", paths={"<TMPDIR>": [folder]})
        save(space, f"sides/{name}.json", platform, FINE | {"a": printed})
    compare(space).expect(1, "a prints <TMPDIR>, whose length differs (linux=9 macos=4)")
