"""The gate's verdict on a commit is the one that an empty cache gives."""

import random
import sys
from pathlib import Path

import pytest

from tests.support.workspace import case, needs_git, toml

pytestmark = needs_git
# It copies what is there and removes nothing, as most builds do.
BUILD = """import glob, os, shutil
os.makedirs('dist', exist_ok=True)
for path in glob.glob('src/*.py') + glob.glob('../lib/*.py'): shutil.copy(path, 'dist')
"""
MAIN = "import greeting, name; print(greeting.TEXT, name.TEXT)"
GOOD = {
    "app/src/greeting.py": "TEXT = 'hello'",
    "lib/name.py": "TEXT = 'you'",
    "app/build.py": BUILD,
}


def built_suite(space, folder, build="build.py", entry="dist/main.py"):
    target = f"[target]\nentry = '{entry}'\nbuild = {toml([sys.executable, build])}\n"
    expects = case("greet", expect={"stdout_exact": "hello you"})
    space.write(f"{folder}/cases/demo/suite.toml", target + expects)
    space.write(f"{folder}/parity.toml", "check = ['collect']")
    space.write(".gitignore", "dist\n__pycache__\n")


@pytest.mark.parametrize("seed", range(3))
def test_a_warm_cache_agrees_with_an_empty_one_over_a_random_history(space, seed):
    built_suite(space, "app")
    space.write("app/src/main.py", MAIN)
    dice, verdicts = random.Random(seed), []
    changes = {
        "edit": lambda path: path.write_text("TEXT = 'bad'"),
        "delete": Path.unlink,
        "rename": lambda path: path.rename(path.with_suffix(".txt")),
    }
    for step, change in enumerate(dice.sample(sorted(changes), 3)):
        for name, text in GOOD.items():
            space.write(name, text)
        for broken in False, True:
            if broken:
                changes[change](space.root / dice.choice(sorted(GOOD)))
            space.commit()
            empty = {"PARITY_CACHE": str(space.temp / f"{step}-{broken}")}
            warm, cold = (
                space.parity("check", "--commit", "HEAD", cwd="app", env=e).code
                for e in ({}, empty)
            )
            verdicts.append((warm, cold))
    assert verdicts == [(0, 0), (1, 1)] * 3


def test_an_edit_outside_the_projects_folder_rebuilds_it(space):
    built_suite(space, "app")
    for name, text in (GOOD | {"app/src/main.py": MAIN}).items():
        space.write(name, text)
    space.commit()
    space.parity("check", cwd="app").expect(0, "Running")
    assert "Running" not in space.parity("check", cwd="app").expect(0).text
    space.write("lib/name.py", "TEXT = 'them'")
    space.parity("check", cwd="app").expect(1, "hello them")


@pytest.mark.parametrize("in_git", [True, False])
def test_a_source_that_is_edited_during_the_build_is_built_again(space, in_git):
    built_suite(space, ".")
    space.write("src/main.py", "print('hello you')")
    space.write("build.py", BUILD + "open('src/main.py', 'w').write('print(\"edited\")')")
    if in_git:
        space.commit()
    space.parity("collect").expect(0)
    space.parity("collect").expect(1, "edited", "Running")
    assert "Running" not in space.parity("collect").expect(1).text  # by now it is the build's own


@pytest.mark.parametrize("then", ["add -u", "commit -qam Mend"])
def test_a_step_that_mends_a_file_and_hides_it_in_git_fails(gated, then):
    mend = f"import os; open('cli.py', 'a').write('#'); os.system('git {then}')"
    gated.write("parity.toml", f"check = {toml([['<PYTHON>', '-c', mend]])}")
    gated.commit()
    gated.parity("check", "--commit", "HEAD").expect(1, "file changed: cli.py")


def test_a_step_that_only_stages_an_edit_changes_nothing(gated):
    gated.write("parity.toml", "check = [['git', 'add', '-u']]")
    gated.parity("check").expect(0)
