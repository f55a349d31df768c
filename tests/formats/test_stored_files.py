"""Files in each released format, replayed from made-up output and never regenerated."""

import json
from pathlib import Path

import pytest

from parity.base.jsontext import dump, parse
from parity.model.findings import MISSING, differences
from parity.store.artifacts import document_of, read_artifact

VERSIONS = sorted(path.parent for path in Path(__file__).parent.glob("v*/suite.toml"))
pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@pytest.mark.parametrize("name", ["linux.json", "win32.json"])
def test_an_artifact_opens_whole(folder, name):
    stored = json.loads((folder / name).read_bytes())
    opened = parse(dump(document_of(read_artifact(folder / name))).decode())
    changes = differences({"stored": stored, "opened": opened})
    assert [change for change in changes if change.values["stored"] is not MISSING] == []


def test_the_artifacts_still_agree(space, folder):
    space.parity("compare", "--dir", folder).expect(0, "3 of 3 cases held, 1 skipped")


@pytest.mark.parametrize("name", ["linux.json", "win32.json"])
@pytest.mark.parametrize("task", ["golden", "audit"])
def test_the_suite_and_its_goldens_still_hold(space, folder, name, task):
    space.parity(task, "--suite", folder, "--from-artifact", folder / name).expect(0)
