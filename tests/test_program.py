import sys

import pytest

from tests.support.workspace import REPO, case


@pytest.fixture(autouse=True)
def suite(space):
    space.suite(case("touch", "open(args[0], 'w')", space.root / "ran"))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (["collect", "--case", "--keep"], "--case needs a value"),
        (["collect", "--case"], "--case needs a value"),
        (["collect", "--case="], "--case needs a value"),
        (["collect", "--cli-command", ""], "--cli-command needs a value"),
        (["collect", "--case", "tuoch"], "Did you mean 'touch'?"),
        (["collect", "--group", "none"], "no group 'none'"),
        (["collect", "--suite", "dmeo"], "Did you mean 'demo'?"),
        (["collect", "--jobs", "0"], "above zero"),
        (["collect", "--timeout", "nan"], "above zero"),
        (["collect", "--var", "x"], "not KEY=VALUE"),
        (["collect", "--shard", "3/2"], "not I/N"),
        (["collect", "--label", "../x"], "cannot be a file name"),
        (["collect", "--output", "cases"], "is a folder"),
        (["collect", "--platform", "amiga"], "amiga"),
        (["collect", "--label", "a", "--label", "b"], "given twice"),
        (["collect", "--keep=no"], "takes no value"),
        (["collect", "--cli-command", "x", "--checkout", "y"], "Pass one of them"),
        (["collect", "--ouput", "x"], "Did you mean '--output'?"),
        (["collect", "compare"], "one task at a time"),
        (["collect", "--", "x"], "after `--`"),
        (["collect", "--case", "touch", "--case", "--keep"], "--case needs a value"),
        (["collect", "--echo"], "has no flag --echo"),
        (["colect"], "Did you mean 'collect'?"),
        (["--dry", "compare"], "no dry run"),
        ([], "collect"),
    ],
    ids=str,
)
def test_a_usage_error_is_exit_2_and_runs_nothing(space, line, reason):
    space.parity(*line).expect(2, reason)
    assert not (space.root / "ran").exists()


@pytest.mark.parametrize(
    "line", [["collect", "--dry-run"], ["--dry", "collect"], ["collect", "--dry"]]
)
def test_a_dry_run_lists_and_does_not_read_as_a_pass(space, line):
    assert "PASSED" not in space.parity(*line).expect(0, "touch", "nothing was run").out
    assert not (space.root / "ran").exists()
    assert not (space.root / ".parity").exists()


def test_help_lists_tasks_and_flags(space):
    space.parity("--help").expect(0, "collect", "compare")
    space.parity("collect", "--help").expect(0, "--cli-command", "--junit")


def test_invoke_runs_the_same_tasks_with_the_same_exit_codes(space):
    space.write("tasks.py", (REPO / "tasks.py").read_bytes())
    invoke = (sys.executable, "-m", "invoke")
    space.run(*invoke, "collect", "--case", "--keep").expect(2, "needs a value")
    space.run(*invoke, "--dry", "collect").expect(0, "nothing was run")
    assert not (space.root / "ran").exists()
    space.run(*invoke, "collect").expect(0, "1 of 1 case held")


def test_relative_paths_start_where_the_user_stands(space):
    space.write("deep/er/keep", "")
    space.parity(
        "collect", "--suite", "../../cases/demo", "--output", "a.json", cwd="deep/er"
    ).expect(0)
    assert space.json("deep/er/a.json")["suite"] == "demo"


def test_settings_choose_among_several_suites(space):
    space.suite(case("second", "pass"), name="other")
    space.parity("collect").expect(2, "several suites")
    space.write("parity.toml", "suite = 'other'")
    space.parity("collect").expect(0, "second")
    space.write("parity.toml", "suit = 'other'")
    space.parity("collect").expect(2, "parity.toml", "Did you mean 'suite'?")


def test_invoke_runs_several_tasks_that_share_a_flag(space):
    space.write("tasks.py", (REPO / "tasks.py").read_bytes())
    line = ("collect", "--suite", "demo", "golden", "--update", "--suite", "demo")
    space.run(sys.executable, "-m", "invoke", *line).expect(0, "PASSED collect", "PASSED golden")


def test_the_completion_script_gets_tasks_and_flags(space):
    space.parity("--print-completion-script", "bash").expect(0, "parity --complete --")
    space.parity("--complete", "--", "parity", "").expect(0, "collect\ncompare\n")
    space.parity("--complete", "--", "parity", "golden", "--up").expect(0, "--update\n")
