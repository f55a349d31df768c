"""Traits of Windows and macOS that every platform can imitate."""

import stat

from parity.base.files import write_atomic
from tests.support.workspace import case, posix_only


def test_a_cp1252_console_gets_a_whole_report(space):
    title = "Rex — available commands ✓"
    space.suite(case("help", f"out({title.encode()!r})", expect={"stdout_exact": "other"}))
    legacy = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    result, cases = space.collect("--markdown", "report.md", env=legacy)
    result.expect(1, "available commands \\u2713", "FAILED")
    assert cases["help"]["stdoutNormalized"] == title
    assert title in space.read("report.md")


@posix_only("making a link needs a privilege on Windows")
def test_a_temp_folder_behind_a_link_is_one_placeholder(space):
    (real := space.temp / "private" / "var").mkdir(parents=True)
    (link := space.temp / "var").symlink_to(real)
    both = {"stdout_exact": "<TMPDIR> <TMPDIR> True"}
    code = "print(args[0], os.getcwd(), args[0] != os.getcwd())"
    space.suite(case("cwd", code, "<TMPDIR>", expect=both))
    space.parity("collect", env={"TMPDIR": str(link)}).expect(0)


def test_a_read_only_file_is_replaced_and_stays_read_only(space):
    file = space.write("kept.txt", "old")
    file.chmod(stat.S_IREAD)
    write_atomic(file, b"new")
    assert (file.read_bytes(), file.stat().st_mode & stat.S_IWRITE) == (b"new", 0)
