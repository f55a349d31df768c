import os

import pytest

# Those download two gigabytes of agents. `nox -s tests-agents` sets the variable.
collect_ignore = [] if os.environ.get("PARITY_TEST_AGENTS") == "1" else ["real"]


@pytest.fixture
def replays(tmp_path):
    from tests.features.agents.replays import Replays

    return Replays(tmp_path)
