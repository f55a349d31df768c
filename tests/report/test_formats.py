import os
import re
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.workspace import ELSEWHERE, case, posix_only

HOSTILE = (
    "]]><script>alert(1)</script> | a\n::error::boom\n  ::add-mask::x ##[error]y\n```\n"
    "<img src=x onerror=y> [z](http://127.0.0.1/) **bold** \x1b[2J\x00\x07\r\u202e\ufffe %0A —"
)
FORMATS = ("junit", "markdown", "html", "json")


@pytest.fixture
def result(space):
    space.suite(
        case("fine", "pass"),
        case(
            "hostile",
            f"out({HOSTILE!a}); err({HOSTILE!a}); exit(1)",
            expect={"stdout_exact": "a\nb"},
        ),
        case("away", "pass", platforms=[ELSEWHERE]),
    )
    space.write("summary.md", "earlier\n\n")
    flags = [word for name in FORMATS for word in (f"--{name}", f"report.{name}")]
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(space.root / "summary.md")}
    return space.parity("collect", *flags, env=github).expect(1)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_the_log_holds_only_our_own_annotations(space, result):
    lines = result.out.split("\n")
    line = space.read("cases/demo/suite.toml").split("\n").index('id = "hostile"')
    commands = [text for text in lines if text.lstrip().startswith("::")]
    assert len(commands) == 2
    assert all(c.startswith(f"::error file=cases/demo/suite.toml,line={line},") for c in commands)
    assert "##[" not in result.out
    assert all(text.isprintable() for text in lines)


def test_junit_is_well_formed_and_counts_right(space, result):
    suite = ElementTree.fromstring((space.root / "report.junit").read_bytes()).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "]]><script>" in suite.find("testcase[@name='hostile']/failure").text


def test_markdown_renders_output_as_text(space, result):
    markdown = space.read("report.markdown")
    page = Page(MarkdownIt("commonmark").enable("table").render(markdown))
    assert page.tags <= {
        "h2",
        "p",
        "strong",
        "pre",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "<script>alert(1)</script> | a" in page.text
    assert space.read("summary.md") == f"earlier\n\n{markdown}\n"


def test_html_is_self_contained_and_shows_output_as_text(space, result):
    page = Page(space.read("report.html"))
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "onerror"}
    assert "<script>alert(1)</script>" in page.text
    assert "<ESC>[2J<U+0000>" in page.text


def test_json_has_every_case_and_finding(space, result):
    report = space.json("report.json")
    assert report["passed"] is False
    assert [row["passed"] for row in report["cases"]] == [True, False, True]
    assert [finding["path"] for finding in report["findings"]] == ["exitCode", "stdout"]


def test_a_green_report_does_not_outlive_a_run_that_checked_nothing(space):
    space.suite(case("a", "pass"))
    space.parity("collect", "--json", "r.json").expect(0)
    space.parity("collect", "--json", "r.json", "--cli-command", "absent").expect(2)
    assert space.json("r.json")["passed"] is False


def test_a_legacy_code_page_gets_escapes(space):
    space.suite(case("a", "out('\\u65e5')", expect={"stdout_exact": "x"}))
    space.parity("collect", env={"PYTHONIOENCODING": "cp1252"}).expect(1, r"\u65e5")


@posix_only("needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(space):
    import contextlib
    import subprocess

    space.suite(case("a", "pass"), case("b", "pass"))
    assert "\x1b" not in space.parity("collect").text
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "parity", "collect"]
    env, seen = space.env | {"TERM": "xterm"}, b""
    with subprocess.Popen(command, cwd=space.root, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                seen += chunk
    os.close(ours)
    assert re.search(rb"collect demo.*[012]/2", seen)


def test_a_report_never_overwrites_an_artifact_or_another_report(space):
    space.suite(case("a", "pass"))
    space.collect()
    before = space.read("out.json")
    space.parity("compare", "--json", "out.json").expect(2, "would overwrite")
    space.parity("collect", "--output", "new", "--junit", "./new").expect(2, "would overwrite")
    space.parity("collect", "--html", "r", "--json", "r").expect(2, "would overwrite")
    assert space.read("out.json") == before


def test_a_reader_that_leaves_early_changes_neither_files_nor_exit_code(space):
    space.suite(case("a", "exit(1)"))
    with space.start(sys.executable, "-m", "parity", "collect", "--json", "r.json") as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 1)
    assert space.json("r.json")["checked"] is True


def test_annotations_keep_their_text_and_fit_githubs_ten(space):
    space.suite(*(case(f"c{n}", "err('std::io'); exit(1)") for n in range(12)))
    lines = space.parity("collect", env={"GITHUB_ACTIONS": "true"}).expect(1).out.splitlines()
    annotations = [line for line in lines if line.startswith("::error")]
    assert ['"std::io"' in line for line in annotations] == [True] * 9 + [False]
    assert "3 more findings" in annotations[-1]
