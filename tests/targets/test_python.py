"""Python checkouts, modules, scripts and releases, each in a private environment."""

import pytest

from tests.support.python_cli import SOURCE, write_project, write_wheel
from tests.support.workspace import case, needs_git

pytestmark = pytest.mark.slow
HELLO = case("hello", "you", expect={"stdout_exact": "hello you"})


@needs_git
@pytest.mark.parametrize("target", ['bin = "greet"', 'command = ["python", "-m", "greet"]', ""])
def test_a_checkout_is_left_alone_and_an_edit_needs_no_install(space, target):
    write_project(space)
    space.suite(f"strict = true\n[target]\n{target}", HELLO, command=None)
    space.commit()
    space.parity("collect").expect(0, "Installing")
    assert space.git("status", "--short", "--ignored") == "!! .parity/"
    space.write("src/greet/__init__.py", SOURCE.replace("hello", "howdy"))
    assert "Installing" not in space.parity("collect").expect(1, "howdy you").text


def test_a_new_dependency_and_a_further_requirement_are_installed(space):
    for version in "1", "2":
        write_wheel(space, "parity_test_part", version, f"NUMBER = {version}")
    asks = "import parity_test_part as part; print(part.NUMBER)"
    asking = case("part", "run", asks, expect={"stdout_exact": "2"})
    write_project(space)
    space.suite('[target]\nbin = "greet"', asking, command=None)
    space.parity("collect").expect(1)
    write_project(space, "parity_test_part")
    space.parity("collect").expect(0)
    space.suite('[target]\nbin = "greet"\nwith = ["parity_test_part<2"]', asking, command=None)
    space.parity("collect").expect(1, 'actual="1"')


def test_a_release_is_a_target_and_the_other_side_of_a_comparison(space):
    write_wheel(space, "parity_test_cli", "1.0", SOURCE, command="greet")
    write_wheel(space, "parity_test_cli", "2.0", SOURCE.replace("hello", "howdy"), command="greet")
    space.suite(case("hello", "you", stable=True), command=None)
    old, new = (f"pypi:parity_test_cli=={version}" for version in ("1.0", "2.0"))
    space.collect("--package", old)
    assert space.json("out.json")["target"]["version"] == "1.0"
    space.parity("drift", "--package", old, "--compare-package", old).expect(0)
    space.parity("drift", "--package", new, "--compare-package", old).expect(1, "howdy")
    space.parity("collect", "--package", "pypi:parity_test_cli==3").expect(2, "cannot install")


@needs_git
def test_an_older_commit_and_a_pushed_one_run_their_own_source(space):
    write_project(space)
    stable = case("hello", "you", stable=True, expect={"stdout_includes": ["you"]})
    space.suite('strict = true\n[target]\ncommand = ["greet"]', stable, command=None)
    good = space.commit()
    space.write("src/greet/__init__.py", SOURCE.replace("hello", "howdy"))
    space.parity("drift", "--compare-ref", good).expect(1, "howdy", "hello")
    space.write("src/greet/__init__.py", SOURCE.replace('"hello", word', '"nobody"'))
    bad = space.commit()
    space.git("checkout", "-q", good)
    space.parity("check", "--commit", bad).expect(1, "nobody")


def test_a_script_gets_the_dependencies_that_it_declares(space):
    write_wheel(space, "parity_test_part", "1", "NUMBER = 7")
    script = '# /// script\n# dependencies = ["parity_test_part"]\n# ///\n'
    space.write("tool.py", script + "from parity_test_part import NUMBER\nprint(NUMBER)\n")
    space.suite(case("part", expect={"stdout_exact": "7"}), command=["../../tool.py"])
    space.parity("collect").expect(0)
