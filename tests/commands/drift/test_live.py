import re
import sys
import threading

from tests.support.workspace import case

CLIENT = [sys.executable, "../../client.py"]
HEAD = "[errors]\npattern = '^error\\[(\\w+)\\]'\n[vars]\nsymbol = 'A'\n[defaults]\nlive = true"
PRICED = {"stdout_schema": {"required": ["price"], "properties": {"price": {"type": "number"}}}}


def test_live_cases_run_only_under_drift(space, upstream):
    space.suite(
        HEAD, case("quote", "quote"), case("offline", "offline", live=False), command=CLIENT
    )
    upstream.replies = {"quote": "1", "offline": "2"}
    space.parity("collect").expect(0, "1 of 1 case held")
    space.parity("golden", "--update").expect(0, "1 of 1 case held")
    space.parity("drift", "--dry-run").expect(0, "quote")
    assert "quote" not in dict(upstream.requests)
    space.parity("drift").expect(0, "2 of 2 cases held")


def test_each_way_an_upstream_drifts_is_its_own_finding_and_is_logged(space, upstream):
    upstream.replies = {
        "fine": '{"price": 1}',
        "retyped": '{"price": "1"}',
        "blocked": 403,
        "nan": '{"price": NaN}',
        "stalls": upstream.closing.wait,
        "lines": '{"price": 1}\n{"cost": 2}\n',
        "undeclared": '{"ratio": Infinity}',
    }
    space.suite(
        HEAD,
        *(case(name, name, expect=PRICED) for name in ("fine", "retyped", "blocked", "nan")),
        case("stalls", "stalls", timeout=4),
        case("lines", "lines", json="lines", expect=PRICED),
        case("undeclared", "undeclared"),
        command=CLIENT,
    )
    space.parity("drift").expect(
        1,
        "retyped.stdoutJson.price breaks its schema",
        "HTTP_403",
        "has NaN",
        "stalls timed out",
        "lines.stdoutJson[1] breaks its schema: 'price' is a required property",
        "undeclared.stdout has Infinity",
        "1 of 7 cases held",
    )
    (run,) = (space.root / ".parity/drift").iterdir()
    assert re.fullmatch(r"\d{8}T\d{6}Z", run.name)
    assert (run / "nan.stdout").read_text() == '{"price": NaN}'
    assert "HTTP_403" in (run / "blocked.stderr").read_text()
    assert (run / "fine.validation").read_text() == "ok: exit 0\n"
    assert "breaks its schema" in (run / "retyped.validation").read_text()
    assert {"config", "cache", "data"} <= {path.name for path in (run / "sandboxes/fine").iterdir()}


def test_groups_variables_and_captures(space, upstream):
    upstream.replies = {"quote/B": "{}", "discover": '{"reports": [{"id": 7}]}', "import/7": "{}"}
    space.suite(
        HEAD,
        case("quote", "quote", "<var:symbol>", groups=["stocks"]),
        case("discover", "discover", chain="c", capture={"report": "$.reports[0].id"}),
        case("import", "import", "<var:report>", chain="c", groups=["owners"]),
        command=CLIENT,
    )
    space.parity("drift", "--group", "stocks", "--var", "symbol=B").expect(0)
    space.parity("drift", "--group", "owners").expect(0)
    assert [path for path, _ in upstream.requests] == ["quote/B", "discover", "import/7"]


def test_a_sweep_keeps_its_bounds_and_ends_with_a_summary(space, upstream):
    pair, at_once, lock = threading.Barrier(2), [0, 0], threading.Lock()

    def counted(reply):
        def answer():
            with lock:
                at_once[0] += 1
                at_once[1] = max(at_once)
            pair.wait(60)  # passes only if two requests are open at once
            with lock:
                at_once[0] -= 1
            return reply

        return answer

    replies = {"A": "{}", "a": "{}", "^X": "{}", "con": "{}", "B.C": 403, "D": 403}
    upstream.replies = {symbol: counted(reply) for symbol, reply in replies.items()}
    space.write("cases/demo/symbols.txt", "\ufeff# symbols\r\n\r\n" + "\r\n".join([*replies, "A"]))
    sweep = {"var": "symbol", "file": "symbols.txt", "jobs": 2}
    space.suite(HEAD, case("all", "<var:symbol>", sweep=sweep, timeout=100), command=CLIENT)
    result = space.parity("drift", "--jobs", "6").expect(1, "4 of 6 cases held")
    assert re.search(r"all +exit 1 +HTTP_403 +FAIL +2 +B\.C, D", result.out)
    assert re.search(r"all +exit 0 +pass +4", result.out)
    assert at_once[1] == 2
    upstream.replies = {"Z": "{}"}
    space.parity("drift", "--var", "symbol=Z").expect(0, "1 of 1 case held")


def test_a_sweep_never_starts_runs_faster_than_its_rate(space):
    import time

    space.write("cases/demo/values.txt", "\n".join("abcd"))
    space.suite(case("all", "pass", sweep={"var": "v", "file": "values.txt", "rate": 1}))
    started = time.monotonic()
    space.parity("drift", "--jobs", "4").expect(0)
    assert time.monotonic() - started >= 3  # a lower bound, which no slow machine can break
