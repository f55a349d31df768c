"""Replays of the real ndx's recorded output, where that material is beside the repository."""

import json

import pytest

from parity.store.artifacts import read_artifact, write_artifact
from tests.support.artifacts import ran, replay
from tests.support.workspace import REPO

NDX = REPO.parent / "shared" / "ndx"
pytestmark = pytest.mark.skipif(not NDX.is_dir(), reason="the ndx recordings are not here")


def replayed(space, name):
    recording = json.loads((NDX / "recordings" / f"{name}.json").read_bytes())
    runs = {
        run["id"]: ran(
            run["stdout"],
            run["stderr"],
            run["exitCode"],
            paths={"<TMPDIR>": [run["tempDir"]]} if run["tempDir"] else {},
        )
        for run in recording["cases"]
    }
    suite, path = REPO / "cases/ndx/suite.toml", space.root / f"{name}.json"
    write_artifact(
        path, replay(suite, recording["platform"], runs, version=recording["ndxVersion"])
    )
    return path


def test_linux_and_windows_hold_their_baselines_and_agree(space):
    linux, windows = replayed(space, "linux"), replayed(space, "windows")
    assert read_artifact(linux).baseline == read_artifact(windows).baseline == []
    space.parity("compare", "--linux", linux, "--windows", windows).expect(0, "7 of 7 cases held")


def test_the_windows_only_notice_fails_version_text(space):
    linux, windows = replayed(space, "linux-before-fix"), replayed(space, "windows-before-fix")
    assert read_artifact(linux).baseline == []
    (finding,) = read_artifact(windows).baseline
    assert finding.message.startswith("windows:version-text.stderr differs")
    assert "[child-lifecycle]" in finding.message
    result = space.parity("compare", "--linux", linux, "--windows", windows)
    result.expect(1, "parity:version-text.comparable.stderr differs")


def test_the_node_collectors_artifacts_agree(space):
    result = space.parity("compare", "--dir", NDX / "node-collector", "--require", "linux,windows")
    result.expect(0, "8 of 8 cases held", "went unchecked")


def test_ours_differs_from_the_node_collectors_only_where_its_older_sequence_does(space):
    theirs = NDX / "node-collector" / "windows.json"
    space.parity(
        "compare", "--linux", replayed(space, "linux"), "--windows", theirs, "--json", "r.json"
    )
    assert {(f["case"], f["path"]) for f in space.json("r.json")["findings"]} == {
        ("typo-suggestion", ""),
        ("version-text", "sequence.expected.stderrExact"),
    }
