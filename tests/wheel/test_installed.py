"""The package, built and installed away from this checkout, with no network."""

import shutil
import site
import sys
from pathlib import Path

import pytest

from tests.support.workspace import REPO, WINDOWS, Workspace, needs_git, needs_node

pytestmark = [needs_git, needs_node]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files that git would commit."""
    space = Workspace(tmp_path_factory.mktemp("source"))
    (space.root / "parity.toml").unlink()
    listed = space.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPO)
    for name in listed.split("\0"):
        if (REPO / name).is_file():
            (space.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, space.root / name)
    space.commit()
    return space


def wheel(source):
    # By way of the source archive, so a file that either one lacks is missed.
    source.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "../dist").expect(0)
    (built,) = source.root.parent.glob("dist/*.whl")
    return str(built)


def git_url(source):
    return f"git+{source.root.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def scripts(request, source, tmp_path_factory):
    """The scripts folder of a new environment that has only the dependencies from this one."""
    space = Workspace(tmp_path_factory.mktemp("install"))
    del space.env["PYTHONPATH"]
    folder = space.root / ("Scripts" if WINDOWS else "bin")
    python = folder / ("python.exe" if WINDOWS else "python")
    space.run(sys.executable, "-m", "venv", "--without-pip", space.root).expect(0)
    own = space.run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    # A plain path: the .pth files in there, which lead to this checkout, are not read.
    Path(own.out.strip(), "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    flags = ("--python", python, "--no-index", "--no-deps", "--no-build-isolation", "--no-cache")
    space.run(sys.executable, "-m", "uv", "pip", "install", *flags, request.param(source)).expect(0)
    space.run(python, "-c", "import parity; print(parity.__file__)").expect(0, own.out.strip())
    return folder


@pytest.fixture
def parity(space, scripts):
    del space.env["PYTHONPATH"]
    (space.root / "parity.toml").unlink()
    return lambda *args: space.run(shutil.which("parity", path=scripts), *args)


def test_a_bundled_suite_runs(space, parity):
    parity("collect", "--suite", "npm", "--output", "npm.json").expect(0, "PASSED collect: npm")
    assert len(space.json("npm.json")["cases"]) >= 12


def test_the_stand_in_never_answers_for_another_project(parity):
    parity("collect", "--suite", "ndx").expect(2, "nothing says which CLI")


def test_a_repository_adopts_it_and_its_hook_stops_drift(space, parity):
    space.git("init", "-q")
    parity("init", "--cli-command", "git").expect(0, "4 of 4")
    space.write("codes.ts", "export enum Code { A = 'E_A' }")
    parity("sync-error-codes", "--source", "codes.ts", "--doc", "codes.md").expect(0)
    assert "`E_A`" in space.read("codes.md")
    space.write("README.md", "<!-- parity:sequence -->\n<!-- /parity -->\n")
    parity("install-hooks").expect(0)
    space.git("init", "-q", "--bare", "../remote.git")
    space.commit()
    space.run("git", "push", "../remote.git", "main").expect(1, "docs:sequence is out of date")
    parity("docs").expect(0)
    space.commit()
    space.run("git", "push", "../remote.git", "main").expect(0, "PASSED check")
