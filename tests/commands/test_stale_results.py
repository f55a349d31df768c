"""No earlier artifact or report passes for this run's, and none for another source's."""

import re

import pytest

from tests.support.workspace import case, needs_git

ARTIFACT = ".parity/artifacts/demo/a.json"


@pytest.fixture
def collected(space):
    space.suite(case("one", "pass"))
    for label in "ab":
        space.parity("collect", "--label", label, "--json", "r.json").expect(0)
    return space


@pytest.mark.parametrize(
    ("flags", "edit"),
    [
        (["--cli-command", "absent"], None),
        (["--jobs", "0"], None),
        (["--no-such-flag"], None),
        (["--junit", ARTIFACT], None),
        ([], "cases/demo/suite.toml"),
        ([], "parity.toml"),
    ],
    ids=str,
)
def test_after_any_exit_2_neither_passes_for_this_run(collected, flags, edit):
    earlier = collected.read(ARTIFACT)
    if edit:
        collected.write(edit, "name = [")
    collected.parity("collect", *flags, "--label", "a", "--json=r.json").expect(2)
    assert collected.json("r.json")["passed"] is False
    assert collected.read(ARTIFACT) == earlier
    collected.parity("compare", "--dir", ".parity").expect(2, "a `collect` that did not finish")


def test_a_run_that_finishes_or_a_new_file_lifts_the_mark(collected):
    broken = ("collect", "--label", "a", "--cli-command", "absent")
    collected.parity(*broken).expect(2)
    collected.parity("collect", "--label", "a").expect(0)
    collected.parity("compare").expect(0)
    collected.parity(*broken).expect(2)
    collected.collect("--label", "a")
    collected.write(ARTIFACT, collected.read("out.json"))
    collected.parity("compare").expect(0)


def test_a_dry_run_or_a_failed_part_leaves_the_full_run_usable(collected):
    collected.parity("collect", "--label", "a", "--dry-run").expect(0)
    collected.parity("collect", "--label", "a", "--case", "typo").expect(2)
    collected.parity("compare").expect(0)


@needs_git
@pytest.mark.parametrize("change", ["commit", "changes"])
def test_sides_and_shards_know_their_source_with_any_target_in_any_folder(space, change):
    space.write("lib.txt", "one")
    space.write("app/parity.toml", "")
    space.write(
        "app/cases/demo/suite.toml", space.suite(case("a", "pass"), case("b", "pass")).read_text()
    )
    space.commit()
    space.write("lib.txt", "edited")
    for number, label in (1, "first"), (2, "second"):
        space.parity("collect", "--label", label, cwd="app").expect(0)
        space.parity(
            "collect", "--shard", f"{number}/2", "--output", f"parts/{number}.json", cwd="app"
        )
        space.write("lib.txt", f"edited again by {label}")
        if change == "commit":
            space.commit()
    space.parity("compare", cwd="app").expect(
        1, f"project.{change} differs", "another state of the project"
    )
    space.parity("compare", "--allow-different-builds", cwd="app").expect(0)
    space.parity("compare", "--dir", "parts", cwd="app").expect(2, "shards of different runs")


@needs_git
def test_results_and_goldens_are_no_change_of_source(space):
    space.suite(case("a", "pass"))
    space.write("cases/demo/golden/a.golden", "damaged")
    space.commit()
    space.parity("collect", "--output", "sides/x.json").expect(0)
    space.parity("golden", "--update").expect(0)
    space.parity("collect", "--output", "sides/y.json").expect(0)
    assert "untracked" not in space.parity("compare", "--dir", "sides").expect(0).text


def test_sides_that_were_given_other_files_do_not_agree(space):
    for label in "xy":
        space.suite(case("a", "pass", files={"in": label}))
        space.parity("collect", "--label", label).expect(0)
    space.parity("compare").expect(1, "a.inputs differ between x, y")


@pytest.mark.parametrize("digests", [True, False], ids=["with digests", "format 1 as released"])
@pytest.mark.parametrize(
    "keys", [{"stdin": "x"}, {"env": {"A": "1"}}, {"before": [["pass"]]}, {}], ids=str
)
def test_an_artifact_of_other_inputs_is_refused(space, keys, digests):
    space.write("cases/demo/fixtures/f/data", "one")
    space.suite(case("a", "pass", fixture="f"))
    space.collect()
    if not digests:
        space.write("out.json", re.sub('"inputDigest": "\\w+",', "", space.read("out.json")))
    space.parity("golden", "--update", "--from-artifact", "out.json").expect(0)
    space.suite(case("a", "pass", fixture="f", **keys))
    space.write("cases/demo/fixtures/f/data", "one" if keys else "two")
    space.parity("golden", "--update", "--from-artifact", "out.json").expect(
        2, "does not hold the case"
    )
