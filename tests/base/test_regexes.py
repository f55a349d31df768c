"""A regex that backtracks without end is refused by name."""

import pytest

from tests.support.workspace import case

BAD = "(a|aa)+$"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tables", "keys", "name"),
    [
        (f"[[redact]]\npattern = '{BAD}'", {}, "redact.pattern"),
        (f"[[noise]]\npattern = '{BAD}'\nstream = 'stdout'", {}, "noise.pattern"),
        (f"[errors]\npattern = '{BAD}'", {"comparable": ["failure"]}, "errors.pattern"),
        ("", {"expect": {"stdout_schema": {"items": {"pattern": BAD}}}}, "the schema's pattern"),
        ("""[[redact]]\njson_path = '$[?match(@, "(a|aa)+")]'""", {}, "a JSONPath's pattern"),
    ],
    ids=["redact", "noise", "errors", "schema", "json-path"],
)
def test_it_is_refused_by_name(space, tables, keys, name):
    space.suite(tables, case("a", """out('["%s!"]' % ('a' * 80))""", **keys))
    space.parity("collect").expect(2, name, "backtracks without end")
