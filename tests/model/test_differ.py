import copy

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from parity.base.jsontext import parse
from parity.model.findings import MOST_PER_FIELD, differences, differing, same
from parity.model.textdiff import text_diff
from tests.support.strategies import json_values


def messages(**sides):
    return [finding.message for finding in differing("difference", "parity", "c", "v", sides)]


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        ("1", "1.0", True),
        ("1e23", "100000000000000000000000", True),
        ('{"a":1,"b":2}', '{"b":2,"a":1}', True),
        ("1", "true", False),
        ("1", '"1"', False),
        ("[0]", "[false]", False),
        ("[]", "{}", False),
        ("12345678901234567890", "12345678901234567891", False),
        ("0.1", "0.10000000000000000001", False),
        ("1e400", "2e400", False),
        ('{"a":null}', "{}", False),
    ],
)
def test_json_equality(left, right, equal):
    assert (not messages(a=parse(left), b=parse(right))) is equal


def test_the_path_goes_down_into_arrays_and_quotes_odd_keys():
    assert messages(a={"x": [{"k.1": 1}]}, b={"x": [{"k.1": 2}, None]}) == [
        'parity:c.v.x[0]["k.1"] differs (a=1 b=2)',
        "parity:c.v.x[1] differs (a=<missing> b=null)",
    ]


def test_the_odd_one_out_is_named_only_against_a_majority():
    assert messages(a=1, b=2, c=1) == ["parity:c.v differs (a=1 b=2 c=1); b is the odd one out"]
    assert messages(a=1, b=2, c=3) == ["parity:c.v differs (a=1 b=2 c=3)"]


def test_findings_are_bounded():
    found = messages(a=[0] * 5000, b=[1] * 5000)
    assert len(found) == MOST_PER_FIELD + 1
    assert "further differences" in found[-1]


@given(json_values)
def test_a_value_agrees_with_its_copy(value):
    assert not messages(a=value, b=copy.deepcopy(value))


@given(json_values, json_values)
def test_differences_are_symmetric_and_real(left, right):
    forward = list(differences({"a": left, "b": right}))
    assert {d.path for d in forward} == {d.path for d in differences({"a": right, "b": left})}
    assert all(not same(*d.values.values()) for d in forward)
    assert forward or left == right
    assert all(message.isprintable() for message in messages(a=left, b=right))


@given(json_values, st.lists(st.sampled_from(["key", 0]), max_size=5))
def test_one_changed_leaf_is_one_difference_at_its_path(value, steps):
    left, right, path = value, "changed" * 9, ""
    for step in steps:
        left, right = ([side] if step == 0 else {step: side} for side in (left, right))
        path = ("[0]" if step == 0 else ".key") + path
    assert [d.path for d in differences({"a": left, "b": right}, "v")] == ["v" + path]


def test_a_diff_shows_invisible_characters():
    diff = text_diff("a", "same\nend \n\u00a0x", "b", "same\nend\r\n\x1bx")
    assert diff.lines == ("@ line 1", " same", "-end<SP>", "-<U+00A0>x", "+end<CR>", "+<ESC>x")


def test_a_diff_of_large_texts_is_short_and_finds_the_line():
    lines = [f"line {number}" for number in range(200_000)]
    changed = [*lines[:150_000], "other", *lines[150_001:]]
    diff = text_diff("a", "\n".join(lines), "b", "\n".join(changed))
    assert diff.lines[0] == "@ line 149999"
    assert [line for line in diff.lines if line[0] in "-+"] == ["-line 150000", "+other"]
    unrelated = text_diff("a", "\n".join(lines), "b", "\n".join(line[::-1] for line in lines))
    assert len(unrelated.lines) < 45
    assert {"-", "+"} <= {line[0] for line in unrelated.lines}


def test_a_long_line_is_shown_around_its_difference():
    diff = text_diff("a", "x" * 50_000 + "LEFT" + "y" * 50_000, "b", "x" * 50_000 + "RIGHT")
    assert "LEFT" in diff.lines[1]
    assert "RIGHT" in diff.lines[2]
    assert max(map(len, diff.lines)) < 200


@given(st.text("ab \n", max_size=30), st.text("ab \n", max_size=30))
def test_different_texts_always_show_a_changed_line(left, right):
    assume(left != right)
    assert any(line[0] in "-+" for line in text_diff("a", left, "b", right).lines)
