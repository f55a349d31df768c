"""The digest of a case's inputs."""

import pytest

from parity.run.inputs import inputs_of
from parity.suite.load import load_suite
from tests.support.workspace import case

BASE = {"fixture": "f", "chain": "c", "pin_files": False}


def digest_of(space, *tables, first="", **keys):
    space.write("cases/demo/fixtures/f/kept", "")
    suite = load_suite(space.suite(*tables, case("one", first, **BASE), case("a", **BASE | keys)))
    return inputs_of(suite, suite.cases)["a"].digest


@pytest.mark.parametrize(
    "keys",
    [
        {"args": ["x"]},
        {"stdin": "x"},
        {"env": {"A": "1"}},
        {"pass_env": ["A"]},
        {"files": {"a": ""}},
        {"before": [["x"]]},
        {"cwd": "<HOME>"},
        {"pin_files": True},
        {"mcp": {"tool": "x"}},
        {"first": "an earlier step"},
    ],
    ids=str,
)
def test_every_input_changes_it(space, keys):
    assert digest_of(space, **keys) != digest_of(space)


def test_a_fixtures_bytes_and_its_build_change_it(space):
    digests = [digest_of(space), digest_of(space, "[fixtures.f]\nbuild = [['x']]")]
    for text in "a\n", "a\r\n":
        space.write("cases/demo/fixtures/f/data", text)
        digests.append(digest_of(space))
    assert len(set(digests)) == 4


def test_how_a_result_is_read_does_not(space):
    reading = {"expect": {"stdout_exact": "x"}, "timeout": 1, "exit_code": 3, "groups": ["g"]}
    assert digest_of(space, **reading) == digest_of(space)


def test_it_is_in_the_artifact_and_never_changes_for_the_same_case(space):
    space.suite(case("a", "pass", env={"B": "2", "A": "1"}))
    assert space.collect()[1]["a"]["inputDigest"] == "aabc409e537f1b3d4cf06e383f724dd9"
