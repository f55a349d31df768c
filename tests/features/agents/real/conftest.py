import os
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session", autouse=True)
def isolation():
    """A failure and not a skip: whoever asks for these tests must not get an empty pass."""
    if os.environ.get("PARITY_TEST_AGENTS") != "1":
        pytest.fail("Run these with `nox -s tests-agents`.", pytrace=False)
    unshare = shutil.which("unshare")
    if not unshare or subprocess.run([unshare, "--map-root-user", "--net", "true"]).returncode:
        pytest.fail("These need Linux, with unprivileged network namespaces.", pytrace=False)
