import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity.base.jsontext import JsonError
from parity.model.artifact import Counts
from parity.model.case import Case
from parity.model.policy import NoiseRule, Policy, Redaction
from parity.observe.output import Output, decode
from parity.observe.paths import PathNames
from tests.support.strategies import output_bytes, undecoded

WINDOWS_PATHS = {"<TMPDIR>": [r"C:\t\w", r"C:\LONGNA~1\w"], "<ROOT>": [r"C:\my app"]}
HINT = "(Use `node --trace-warnings ...` to show where the warning was created)"


def output(data, paths=None, stream="stdout", mode="document", **policy):
    text = decode(data.encode() if isinstance(data, str) else data)
    names = PathNames(paths or {}, ["tool"])
    return Output(text, stream, Case("one", json=mode), Policy(**policy), names)


def test_text_is_folded_and_trimmed():
    assert output("\n a\\b \t\r\nc\r\n\r\n").normalized() == "a/b\nc"


@pytest.mark.parametrize(
    "printed",
    [
        r"\\?\C:\t\w\f",
        "c:/t/w/f",
        "file:///C:/t/w/f",
        r"C:\LONGNA~1\w\f",
        r"c:\T\W\f",
        "//?/C:/t/w/f",
    ],
)
def test_every_windows_spelling_is_one_placeholder(printed):
    assert output(f"at {printed}.", WINDOWS_PATHS).normalized() == "at <TMPDIR>/f."


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("/private/var/x/w/a", "<TMPDIR>/a"),
        ("/var/x/w/a file:///var/x/w/b", "<TMPDIR>/a <TMPDIR>/b"),
        ("/apple /app/a", "/apple <ROOT>/a"),
        ("/app-2 /app.bak /my/app /APP", "/app-2 /app.bak /my/app /APP"),
        ("in /app. ('/app') x=/app:/app", "in <ROOT>. ('<ROOT>') x=<ROOT>:<ROOT>"),
        ("\x1b[1m/app\x1b[0m -I/app", "\x1b[1m<ROOT>\x1b[0m -I<ROOT>"),
        ("/var/x/w/app", "<TMPDIR>/app"),
    ],
)
def test_paths_are_replaced_whole_and_longest_first(printed, expected):
    paths = {"<TMPDIR>": ["/var/x/w", "/private/var/x/w"], "<ROOT>": ["/app"]}
    assert output(printed, paths).normalized() == expected


def test_a_path_is_found_in_a_url_and_in_escaped_json():
    assert output("file:///C:/my%20app/a", WINDOWS_PATHS).normalized() == "<ROOT>/a"
    assert output(json.dumps(r"C:\t\w"), WINDOWS_PATHS).exact() == '"<TMPDIR>"'


@pytest.mark.parametrize("root", ["/", "C:\\"])
def test_a_file_system_root_is_never_a_placeholder(root):
    assert output("/ a/b C:/x", {"<ROOT>": [root]}).normalized() == "/ a/b C:/x"


def test_only_the_targets_own_name_loses_exe():
    printed = "Usage: tool.exe run; setup.exe mytool.exe tool.exec"
    assert output(printed).normalized() == "Usage: tool run; setup.exe mytool.exe tool.exec"


def test_json_is_parsed_before_it_is_normalized():
    assert output(r'{"m":"say \"hi\"\n","p":"a\\b"}').json() == {"m": 'say "hi"\n', "p": "a/b"}


def test_keys_that_would_collide_are_both_kept():
    assert output(r'{"a/b": 1, "a\\b": 2}').json() == {"a/b": 1, "a\\b": 2}


def test_big_numbers_and_lone_surrogates_survive():
    assert output(r'[12345678901234567891, "\ud800"]').json() == [12345678901234567891, "\ud800"]


@pytest.mark.parametrize(
    ("printed", "reason"),
    [
        ('{"a": NaN}', "NaN"),
        ("[-Infinity]", "-Infinity"),
        ('{"a": 1, "a": 2}', 'duplicate key "a"'),
        ('ready\n{"a": 1}', "not JSON at line 1"),
        ('{"a": 1}\ndone', "text after"),
        ('{"a": ', "cut short"),
        ("", "is empty"),
        ("\ufeff{}", "not JSON"),
        ("[" * 201 + "]" * 201, "more than 200 deep"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:16].encode("ascii", "replace").decode(),
)
def test_ambiguous_json_is_refused_by_name(printed, reason):
    with pytest.raises(JsonError, match=reason):
        output(printed).json()


def test_embedded_json_is_opt_in_and_never_a_fragment():
    assert output('[1/3] ready\n{"a": [1]}\ndone [2]', mode="embedded").json() == {"a": [1]}
    with pytest.raises(JsonError):
        output('log {"a": {"b": 1}, "c": NaN}', mode="embedded").json()


def test_json_lines():
    assert output('{"a": 1}\r\n\n2\n', mode="lines").json() == [{"a": 1}, 2]
    with pytest.raises(JsonError, match="line 2"):
        output("1\noops\n", mode="lines").json()


@pytest.mark.parametrize(
    "unclean",
    ["hi\n".encode("utf-16"), "\ufeffhi\n".encode("utf-16-be"), b"\xef\xbb\xbfhi\n", b"hi\r"],
)
def test_other_encodings_are_readable_and_never_equal_the_clean_form(unclean):
    text = output(unclean).normalized()
    assert "hi" in text
    assert text != output("hi\n").normalized()


def test_newlines_differ_only_in_the_fingerprint():
    windows, unix = output("1\\\r\n"), output("1/\n")
    assert windows.normalized() == unix.normalized()
    assert (windows.counts(), unix.counts()) == (Counts(1, 1), Counts(0, 0))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "warning",
    [r"(node:41) ExperimentalWarning: C:\x", "(node:7) [DEP0040] DeprecationWarning: old"],
)
def test_runtime_warnings_are_stripped_and_listed(warning, newline):
    seen = output(f"{warning}{newline}{HINT}{newline}real\n", stream="stderr")
    assert (seen.text, seen.noise, seen.counts()) == ("real\n", [warning, HINT], Counts(0, 0))


@pytest.mark.parametrize(
    ("stream", "line"),
    [
        ("stderr", "note: (node:41) ExperimentalWarning: is harmless"),
        ("stderr", "DeprecationWarning: use --new"),
        ("stderr", "(node:41) Warning: the CLI's own emitWarning"),
        ("stderr", HINT),
        ("stderr", "[child-lifecycle] falling back"),
        ("stdout", "(node:41) ExperimentalWarning: x"),
    ],
)
def test_what_the_cli_writes_is_never_noise(stream, line):
    seen = output(line + "\n", stream=stream)
    assert (seen.normalized(), seen.noise) == (line, [])


def test_a_suites_noise_rule_lists_what_it_strips():
    seen = output("Picked up X\r\nkept\n", stream="stderr", noise=[NoiseRule("^Picked up X$")])
    assert (seen.text, seen.noise) == ("kept\n", ["Picked up X"])


def test_a_json_redaction_keeps_the_layout():
    rules = [Redaction(json_path="$.rows[*].at"), Redaction(pattern=r"\d+ms", replacement=r"\T")]
    seen = output('{ "rows":[{"at" : 1.50,"n":1.0}, {"at":{"x":[]}}], "t":"12ms"} \n', redact=rules)
    assert (
        seen.exact()
        == '{ "rows":[{"at" : "<REDACTED>","n":1.0}, {"at":"<REDACTED>"}], "t":"\\T"} \n'
    )
    assert seen.json(redacted=False)["rows"][0]["at"] == 1.5


def test_a_redaction_keeps_to_its_stream_and_cases():
    rules = [Redaction(pattern="a", stream="stderr"), Redaction(pattern="b", cases=["other*"])]
    assert output("ab", redact=rules).normalized() == "ab"


@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0"]), output_bytes)
def test_decoded_text_gives_back_its_bytes(mark, data):
    assert undecoded(decode(mark + data)) == mark + data


def test_a_bad_byte_differs_from_its_own_mark():
    assert decode(b"\xff") == "⟦0xFF⟧" != decode("⟦0xFF⟧".encode())


@given(output_bytes)
def test_normalized_text_keeps_its_promises(data):
    text = output(data).normalized()
    assert "\\" not in text
    assert text == text.strip(" \t\n")
    assert not any(line.endswith((" ", "\t")) for line in text.split("\n"))


@given(output_bytes)
def test_a_platforms_conventions_never_change_normalized_text(data):
    unix = b"text" + data.replace(b"\r", b"").replace(b"\\", b"")
    windows = unix.replace(b"\n", b"\r\n").replace(b"/", b"\\")
    assert output(windows).normalized() == output(unix).normalized()
    assert output(windows).counts() == Counts(unix.count(b"\n"), unix.count(b"/"))


def test_only_a_byte_order_mark_picks_a_codec():
    assert decode(b"a\0b\0") == "a\0b\0"
    assert decode(b"\xff\xfea\0b") == "⟦UTF-16-LE⟧\ufeffa⟦0x62⟧"


@pytest.mark.parametrize(
    ("folder", "printed", "expected"),
    [
        (r"C:\RUNNER~1\w", "file:///C:/RUNNER%7E1/w/a", "<TMPDIR>/a"),
        (r"C:\RUNNER~1\w", "file:///c%3A/RUNNER~1/w/a", "<TMPDIR>/a"),
        (r"C:\RUNNER~1\w", "x://?p=C%3A%5CRUNNER~1%5Cw%5Ca%5Cb&q", "x://?p=<TMPDIR>%2Fa%2Fb&q"),
        ("/t/é (1)/w", "x://?p=%2Ft%2F%c3%a9%20(1)%2Fw%2Fa%2Fb&q", "x://?p=<TMPDIR>%2Fa%2Fb&q"),
        ("/t/a&b", r'"/t/a\u0026b/c"', '"<TMPDIR>/c"'),
        ("/t/w", "%2Ft%2Fwider %2Fother%2Ft%2Fw", "%2Ft%2Fwider %2Fother%2Ft%2Fw"),
    ],
)
def test_a_path_is_found_however_it_is_percent_encoded(folder, printed, expected):
    assert output(printed, {"<TMPDIR>": [folder]}).normalized() == expected


def test_a_wrapped_path_is_replaced_and_keeps_its_line_break():
    paths = {
        "<TMPDIR>": ["/t/parity-abcdefgh/000001/work"],
        "<SANDBOX>": ["/t/parity-abcdefgh/000001"],
    }
    printed = "│ in /t/parity-abc │\n│ defgh/000001/work/a │"
    assert output(printed, paths).normalized() == "│ in <TMPDIR> │\n│ /a │"


def test_embedded_json_is_found_after_any_number_of_log_prefixes():
    log = '{"a": 1}\n' + "[1/3] [12:00] [2020-01-01] [007] working\n" * 5000
    assert output(log + '{"rows": [1, 2]}', mode="embedded").json() == {"rows": [1, 2]}
    with pytest.raises(JsonError, match="over 200 places"):
        output('{"a": 1}' + '[1, "a" x]' * 201 + '{"rows": [1, 2]}', mode="embedded").json()
