"""Nothing is written outside the sandbox, `.parity/` and the files that were asked for."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.workspace import case, posix_only, toml

pytestmark = posix_only("making a link needs a privilege on Windows")
TOKEN = "tok_0123456789"
ATTACKS = {
    "hard link": "os.link(args[0] + '/.env', 'f')",
    "file link": "os.symlink(args[0] + '/.env', 'f')",
    "dangling link": "os.symlink(args[0] + '/new', 'f')",
    "folder link": "os.symlink(args[0], 'd')",
    "home link": "os.rmdir(env['HOME']); os.symlink(args[0], env['HOME'])",
    "whole sandbox": "s = env['PARITY_SANDBOX']; os.rename(s, s + 'x'); os.symlink(args[0], s)",
}


def everything_outside(space):
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in space.root.parent.rglob("*")
        if not {".parity", "cases"} & set(path.parts)
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=14)
@given(
    st.lists(st.sampled_from(sorted(ATTACKS)), min_size=1, max_size=2, unique=True),
    st.sampled_from([["collect", "--keep"], ["drift"]]),
    st.sampled_from(["c", "../../../up", "/tmp/../x", ".."]),
)
@example(["hard link"], ["drift"], "../../../up")
@example(["whole sandbox"], ["drift"], "c")
@pytest.mark.slow
def test_no_link_or_name_leads_a_write_out(space, attacks, task, chain):
    (space.root / "mine/work").mkdir(parents=True, exist_ok=True)
    space.write("mine/.env", f"TOK={TOKEN}").chmod(0o640)
    attacks = sorted(attacks)  # once the whole sandbox is a link, a step's own writes land outside
    steps = [case(f"s{n}", ATTACKS[name], "<ROOT>/mine") for n, name in enumerate(attacks)]
    writes = [
        case(f"w{n}", "pass", files={name: "ours"})
        for n, name in enumerate(("f", "d/.env", "<HOME>/.env"))
    ]
    space.suite(
        f"[defaults]\nsecret_env = ['TOK']\nchain = {toml(chain)}",
        *steps,
        *writes[len(chain) % 2 :],
    )
    before = everything_outside(space)
    assert space.parity(*task, env={"TOK": TOKEN}).code in (0, 1)
    assert everything_outside(space) == before


def test_a_fixtures_link_is_not_written_through(space):
    mine = space.write("mine.txt", "mine")
    space.write("cases/demo/fixtures/f/inner", "old", executable=True)
    for name, leads_to in ("out", mine), ("in", "inner"):
        (space.root / "cases/demo/fixtures/f" / name).symlink_to(leads_to)
    reads = "out(open('inner').read() + str(os.access('inner', os.X_OK)))"
    space.suite(
        case("out", "pass", fixture="f", files={"out": "x"}),
        case("in", reads, fixture="f", files={"in": "new"}, expect={"stdout_exact": "newTrue"}),
    )
    space.parity("collect").expect(1, "leads from there out of the sandbox", "1 of 2 cases held")
    assert mine.read_text() == "mine"


def test_no_case_inherits_what_an_earlier_one_did_to_its_folders(space):
    changes = ["pass", "open('f', 'w')", "os.chmod('.', 0o500)", "open('../f', 'w')", "pass"]
    changes += ["os.utime(env['HOME'], (1, 1))", "os.rmdir(env['HOME'])", "pass"]
    looks = (
        "print(os.listdir(), len(os.listdir('..')), os.stat('.').st_mode & 0o700,"
        " os.stat(env['HOME']).st_mtime > 9)\n"
    )
    fresh = {"stdout_exact": "[] 6 448 True"}
    space.suite(*(case(f"c{n}", looks + code, expect=fresh) for n, code in enumerate(changes)))
    _, cases = space.collect("--jobs", "1")
    assert not space.json("out.json")["baseline"]
    assert len({record["raw"]["paths"]["<TMPDIR>"][0] for record in cases.values()}) == len(changes)
