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
