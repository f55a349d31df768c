"""A Python CLI on Windows CPython."""

import sys
import sysconfig

import pytest

from tests.hosts.wine.node_cli import UNDER_WINE
from tests.support.python_cli import SOURCE, write_project, write_wheel
from tests.support.workspace import case

HEAD = 'strict = true\n[shape]\nnative_newlines = true\n[target]\nbin = "greet"'


def on_windows(code, printed):
    return case("asks", "run", code, platforms=["windows"], expect={"stdout_exact": printed})


def test_init_then_cross_is_green_until_the_cli_is_broken_for_windows(wine):
    write_project(wine, home="")
    (wine.root / "parity.toml").unlink()
    wine.commit()
    wine.parity("init").expect(0, "tests/parity/greet/suite.toml")
    wine.parity("cross").expect(0, "2 of 2")
    wine.write("greet/__init__.py", SOURCE.replace("greet WORD", "greet WORD \u2728"))
    result = wine.parity("cross").expect(1, "UnicodeEncodeError", "a code page")
    assert "Installing" not in result.text


def test_it_gets_a_launcher_its_windows_dependencies_and_cp1252_in_any_locale(wine):
    write_wheel(wine, "parity_test_part", "1", "WORD = 'part'")
    write_project(wine, "parity_test_part; sys_platform == 'win32'")
    asks = "import parity_test_part as p; print(p.WORD, sys.stdout.encoding, sys.version_info[1])"
    wine.suite(
        HEAD,
        on_windows(asks, f"part cp1252 {sys.version_info.minor}"),
        case("status", "run", "sys.exit(300)", platforms=["windows"], exit_code=300),
        case("words", "run", "print(ascii(sys.argv[3:]))", "a b", "é"),
        case("own-files", "run", "print(__file__, sys.argv[0])"),
        case("itself", "run", "import subprocess; subprocess.run(['greet', 'again'])"),
        command=None,
    )
    wine.parity("cross", env={"LC_ALL": "ru_RU.UTF-8"}).expect(0)
    command = wine.json(".parity/artifacts/demo/windows-wine.json")["target"]["command"]
    assert command[0].endswith(r"\Scripts\greet.exe")


def test_a_dependency_with_no_windows_wheel_is_named(wine):
    here = sysconfig.get_platform().replace("-", "_")
    write_wheel(wine, "parity_test_part", "1", tag=f"py3-none-{here}")
    write_project(wine, "parity_test_part")
    wine.suite(HEAD, case("hello", "you"), command=None)
    wine.parity("cross").expect(2, "parity-test-part", "win_amd64")


@pytest.mark.parametrize("minor", ["12", "13"])
def test_the_suite_can_name_the_python(wine, minor):
    write_project(wine)
    asks = "import platform; print(platform.system(), sys.version_info[1])"
    wine.suite(f'{HEAD}\npython = "3.{minor}"', on_windows(asks, f"Windows {minor}"), command=None)
    wine.parity("collect", *UNDER_WINE).expect(0)


def test_a_suite_that_puts_the_source_on_the_path_runs_too(wine):
    write_project(wine)
    tables = '[defaults.env]\nPYTHONPATH = "<ROOT>/src"', on_windows("print(os.name)", "nt")
    wine.suite(*tables, command=[sys.executable, "-m", "greet"])
    wine.parity("collect", *UNDER_WINE).expect(0)
