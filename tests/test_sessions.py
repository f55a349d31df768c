import json
import sys

from parity.tasks import namespace
from tests.support.workspace import case

NOXFILE = """import nox
from parity.sessions import register

register(prefix="parity-")

@nox.session(venv_backend="none")
def check(session):
    print("their own check")
"""


def nox(space, *args, **options):
    return space.run(sys.executable, "-m", "nox", *args, **options)


def test_every_task_but_init_is_a_session_and_none_runs_by_default(space):
    space.write("noxfile.py", NOXFILE)
    listed = json.loads(nox(space, "-k", "parity", "--list", "--json").expect(0).out)
    assert {entry["session"] for entry in listed} >= {
        f"parity-{task}" for task in namespace.task_names if task != "init"
    }
    assert "parity-" not in nox(space).expect(0, "their own check").text


def test_a_session_passes_flags_on_from_where_the_user_stands(space):
    space.write("noxfile.py", NOXFILE)
    space.suite(case("good", "out('a')"), case("bad", "exit(4)"))
    session = ("-f", "../noxfile.py", "-s", "parity-collect", "--")
    nox(space, *session, "--case", "good", "--output", "here.json", cwd="cases").expect(0)
    assert [record["id"] for record in space.json("cases/here.json")["cases"]] == ["good"]
    nox(space, *session, cwd="cases").expect(1, "Rerun: nox -s parity-collect -- --case bad")
