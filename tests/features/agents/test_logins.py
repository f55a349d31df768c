"""What an agent is given of the user's, and that none of it stays. All logins are dummies."""

import json
import signal
import sqlite3
import sys
import time
from contextlib import closing

import psutil
import pytest

from tests.features.agents import quotes
from tests.features.agents.quotes import LOGIN
from tests.features.agents.replays import RECORDINGS, replayed
from tests.support.workspace import WINDOWS, posix_only

KEYS = {"ANTHROPIC_API_KEY": "dummy-key-0123456789", "DATABASE_PASSWORD": "dummy"}


def test_each_agent_is_lent_its_own_login_in_a_private_folder(replays):
    replays.install(*RECORDINGS).cases(replayed("price", f"right tell {replays.told}"))
    (replays.home / ".hermes/.env").write_text("SETTING=1\nexport A_API_KEY=dummy\nB=2")
    with closing(sqlite3.connect(replays.home / quotes.DATABASE)) as database:
        database.executescript("CREATE TABLE session (x); INSERT INTO session VALUES ('HISTORY')")
    replays.agents().expect(0)
    claude, codex, hermes, opencode1, opencode2, pi = (t["logins"] for t in replays.tellings())
    assert list(claude) == [".credentials.json"]
    assert list(codex) == list(opencode1) == list(pi) == ["auth.json"]
    assert hermes[".env"].strip() == "export A_API_KEY=dummy"
    assert "HISTORY" not in opencode2["opencode.db"]
    for told in replays.tellings():
        assert LOGIN in json.dumps(told["logins"])
        assert told["cwd"] == []
        assert WINDOWS or told["modes"][:2] == ["700", "600"]


def test_an_agent_gets_its_keys_and_the_server_gets_none(replays):
    replays.install("claude").cases(replayed("price", f"right tell {replays.told}"))
    settings = {"CLAUDE_CODE_USE_VERTEX": "1", "CLAUDE_CONFIG_DIR": str(replays.home / "other")}
    replays.agents("--keep", env=KEYS | settings).expect(0)
    (told,) = replays.tellings()
    assert told["env"].keys() & {*KEYS, "CLAUDE_CODE_USE_VERTEX"} == {"ANTHROPIC_API_KEY"}
    assert str(replays.home) not in json.dumps(told["env"])
    assert told["logins"] == {}  # the folder that the user names has none
    stderr = quotes.kept(replays)[0] / "claude/price.1.mcp-stderr"
    assert "keys in its environment: []" in stderr.read_text()


def test_the_users_keys_never_go_to_another_endpoint(replays):
    replays.install("claude", "pi").cases(replayed("price", f"right tell {replays.told}"))
    flags = "--base-url", "http://127.0.0.1:9/v1/", "--model", "pi=b", "--model", "a"
    replays.agents(*flags, env=KEYS).expect(0, "model: a", "model: b")
    claude, pi = replays.tellings()
    assert KEYS["ANTHROPIC_API_KEY"] not in replays.told.read_text()
    assert claude["env"]["ANTHROPIC_BASE_URL"] == "http://127.0.0.1:9"
    assert "--model=a" in claude["args"] and "b" in pi["args"]


def test_a_prefix_runs_as_the_user_and_can_add_a_key(replays):
    wrapper = (
        "import os, subprocess, sys\n"
        "os.environ['ANTHROPIC_API_KEY'] = os.environ['DATABASE_PASSWORD'] + os.environ['HOME']\n"
        "sys.exit(subprocess.call(sys.argv[1:]))"
    )
    replays.install("claude").cases(replayed("price", f"right tell {replays.told}"))
    prefix = f'"{sys.executable}" "{replays.write("wrapper.py", wrapper)}"'
    replays.agents("--exec-prefix", prefix, env=KEYS).expect(0)
    (told,) = replays.tellings()
    assert told["env"]["ANTHROPIC_API_KEY"] == f"dummy{replays.home}"
    assert told["env"]["HOME"] != str(replays.home) and "DATABASE_PASSWORD" not in told["env"]


def test_a_login_or_key_that_an_agent_prints_is_masked_everywhere(replays):
    replays.install("claude", "opencode2").cases(replayed("price", "right leak"))
    result = replays.agents("--keep", "--json", "report.json", env=KEYS).expect(1, "agent error")
    written = b"".join(quotes.contents(replays.root).values()).decode()
    assert "<SECRET:LOGIN_" in written and "<SECRET:ANTHROPIC_API_KEY>" in written
    assert "dummy-" not in written + result.text


def test_a_refreshed_login_serves_the_next_run_and_the_original_stays(replays):
    replays.install("codex").cases(replayed("price", f"right refresh tell {replays.told}"))
    home = quotes.contents(replays.home)
    replays.agents("--runs", "2").expect(0, "warning: codex refreshed its copy of your login")
    first, second = (told["logins"]["auth.json"] for told in replays.tellings())
    assert LOGIN in first and "refreshed" in second
    assert quotes.contents(replays.home) == home


def test_a_timeout_ends_the_agent_and_leaves_no_login(replays):
    mark = replays.root / "pid"
    replays.install("claude").cases(replayed("price", f"right hang {mark}"))
    replays.agents("--timeout", "8", "--keep").expect(1, "claude:price timeout")
    assert not mark.exists() or not psutil.pid_exists(int(mark.read_text()))
    assert not list(replays.temp.iterdir())


def test_an_error_in_mid_run_leaves_no_login(replays):
    second = replayed("second", "right", calls=[quotes.QUOTE], before=[["--fail"]])
    replays.install("claude").cases(replayed("first", f"right tell {replays.told}"), second)
    replays.agents("--keep").expect(2, "before `--fail` failed")
    assert [result["case"] for result in quotes.kept(replays)[1]] == ["first"]
    assert not list(replays.temp.iterdir())


@posix_only("a test cannot send Ctrl-C to one process on Windows")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_leaves_no_login_and_no_agent(replays, name):
    mark = replays.root / "pid"
    replays.install("opencode2").cases(
        replayed("first", "right"), replayed("slow", f"right hang {mark}")
    )
    with replays.start(sys.executable, "-P", "-m", "parity", "agents", "--keep") as run:
        try:
            while run.poll() is None and not (mark.exists() and mark.read_text()):
                time.sleep(0.05)
            assert quotes.holding_a_login(replays.temp)
            started = psutil.Process(run.pid).children()
        finally:
            run.send_signal(getattr(signal, name))
        assert b"interrupted" in run.communicate(timeout=120)[1]
    assert len(started) == 2 and not any(process.is_running() for process in started)
    assert not list(replays.temp.iterdir())
    assert not quotes.holding_a_login(replays.root)
    assert [result["case"] for result in quotes.kept(replays)[1]] == ["first"]
