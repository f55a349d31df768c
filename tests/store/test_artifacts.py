import json
from base64 import b64decode, b64encode

import pytest
from hypothesis import HealthCheck, given, settings
from msgspec.structs import replace

from parity.base.jsontext import dump, parse
from parity.model.findings import same
from parity.store.artifacts import document_of, read_artifact, write_artifact
from tests.support.artifacts import ran, replay, save
from tests.support.strategies import SAVED_FORMS, json_values, output_bytes
from tests.support.workspace import case


@pytest.fixture
def suite(space):
    return space.suite(case("one", "", comparable=["stdout_json", "stderr"], shape_parity=True))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(value=json_values, noise=output_bytes)
def test_an_artifact_survives_the_disk(space, suite, value, noise):
    artifact = replay(suite, "linux", {"one": ran(json.dumps(value), noise)})
    write_artifact(space.root / "a.json", artifact)
    again = read_artifact(space.root / "a.json")
    assert again == artifact
    assert same(again.records[0].comparable, artifact.records[0].comparable)
    assert again.records[0].raw.stderr.to_bytes() == noise


@pytest.mark.parametrize(
    "text",
    ["9" * 5000, "1e400", "0.10000000000000000001", r'{"\udc00":"\ud800"}', "[" * 300 + "]" * 300],
    ids=lambda text: text[:6],
)
def test_json_beyond_orjsons_limits_is_written_exactly(text):
    assert same(parse(dump([parse(text)], indent=True).decode()), [parse(text)])


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_an_artifact_reads_the_same_however_it_was_saved(space, suite, form):
    save(space, "a.json", "linux", {"one": ran('"—"', "é\r\n")})
    resaved = space.write("b.json", SAVED_FORMS[form](space.read("a.json")))
    assert read_artifact(resaved) == read_artifact(space.root / "a.json")


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


def doubled(text):
    return edited(cases=json.loads(text)["cases"] * 2)(text)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "<html>", "is not JSON"),
        (lambda text: b"PK\x03\x04\xff\x00\x01", "is not UTF-8"),
        (lambda text: '{"name": "x"}', "is not an artifact"),
        (lambda text: "[]", "is not an artifact"),
        (edited(schemaVersion="ndx/cli-smoke-parity/v2"), "newer format"),
        (edited(formatVersion=2), "newer format"),
        (edited(cases=[]), "holds no case"),
        (edited(cases={}), "$.cases"),
        (edited(sequence=[{"id": 1}]), "$.sequence[0]"),
        (edited(runId=""), "no runId"),
        (doubled, "'one' twice"),
    ],
)
def test_a_bad_artifact_is_one_message_and_exit_2(space, suite, damage, reason):
    save(space, "a.json", "linux", {"one": ran("1")})
    space.write("bad.json", damage(space.read("a.json")))
    result = space.parity("compare", "--linux", "a.json", "--mac", "bad.json")
    assert result.expect(2, "bad.json", reason).text.count("\n") == 1


def test_the_size_limit_is_named_and_raisable(space, suite):
    sides = [save(space, f"{p}.json", p, {"one": ran("1")}) for p in ("linux", "darwin")]
    args = ("compare", "--linux", sides[0], "--mac", sides[1])
    space.parity(*args, env={"PARITY_MAX_ARTIFACT_BYTES": "99"}).expect(2, "MAX_ARTIFACT_BYTES")
    space.parity(*args, env={"PARITY_MAX_ARTIFACT_BYTES": "99999"}).expect(0)


def test_a_key_that_another_writer_added_is_kept_and_compared(space, suite):
    for platform in "linux", "darwin":
        document = space.json(save(space, f"sides/{platform}.json", platform, {"one": ran("1")}))
        document["sequence"][0]["locale"] = platform
        path = space.write(f"sides/{platform}.json", json.dumps(document))
        assert document_of(read_artifact(path)) == document
    space.parity("compare", "--dir", "sides").expect(1, "one.sequence.locale differs")


def test_findings_have_kinds_and_older_ones_open_without(space, suite):
    document = space.json(save(space, "a.json", "linux", {"one": ran("{", exit_code=1)}))
    assert [finding.pop("kind") for finding in document["baseline"]] == ["exit_code", "run"]
    older = read_artifact(space.write("a.json", json.dumps(document)))
    assert [finding.kind for finding in older.baseline] == ["unknown", "unknown"]


def binary_suite(space, ending, **keys):
    code = rf"out(b'\x80' * 100_001 + b' in ' + os.getcwd().encode() + {ending!r})"
    space.suite(case("one", f"import os; {code}", **keys))


@pytest.mark.slow
def test_large_binary_output_is_stored_once_and_compared_as_text(space):
    binary_suite(space, b" old")
    space.parity("collect", "--output", "short.json").expect(0)
    space.parity("collect", "--output", "again.json").expect(0)
    space.parity("collect", "--output", "whole.json", "--repeat", "2").expect(0)
    short, whole = space.root / "short.json", space.root / "whole.json"
    assert short.stat().st_size < 150_000 < 2_000_000 < whole.stat().st_size
    (ours,), (theirs,) = read_artifact(short).records, read_artifact(whole).records
    assert ours == replace(theirs, raw=ours.raw, duration_ms=ours.duration_ms)
    for other in "again.json", "whole.json":
        space.parity("compare", "--artifact", "short.json", "--artifact", other).expect(0)


def test_an_abridged_record_is_held_by_its_bytes(space):
    binary_suite(space, b" old")
    space.collect()
    document = space.json("out.json")
    raw = document["cases"][0]["raw"]["stdout"]
    raw["base64"] = b64encode(b64decode(raw["base64"]).replace(b" old", b" new")).decode()
    space.write("changed.json", json.dumps(document | {"runId": "another"}))
    both = "compare", "--artifact", "out.json", "--artifact", "changed.json"
    space.parity(*both).expect(1, "comparable.stdout differs", "new")
    del document["cases"][0]["raw"]
    space.write("changed.json", json.dumps(document))
    space.parity(*both).expect(2, "lacks the raw stdout")


@pytest.mark.parametrize(("ending", "code"), [(b" fine", 0), (b" fine, oops", 1), (b" bad", 1)])
def test_expectations_see_all_of_a_large_binary_output(space, ending, code):
    binary_suite(space, ending, expect={"stdout_includes": ["fine"], "stdout_excludes": ["oops"]})
    space.parity("collect").expect(code)
