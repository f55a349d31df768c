from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")
from tests.support.workspace import Workspace  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path)


# Each of these starts Wine, a server, an agent, a build or a whole gate in nearly every test.
SLOW = (
    "drivers/mcp/",
    "commands/drift/",
    "features/adopt/",
    "features/agents/test_adapters",
    "features/agents/test_logins",
    "features/agents/test_task",
    "features/agents/real/",
    "features/gate/",
    "hosts/wine/",
    "targets/test_preparation",
    "wheel/",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.relative_to(Path(__file__).parent).as_posix().startswith(SLOW):
            item.add_marker("slow")
