import re
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity.base.errors import ParityError
from parity.model import wildcards
from parity.model.wildcards import IN_SUITES

LINES = st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=5)
PIECES = st.lists(st.sampled_from(["a", "b", "[..]"]), min_size=1, max_size=4).map("".join)
PATTERNS = st.lists(PIECES | st.just("..."), min_size=1, max_size=5)


def by_a_regex(pattern, lines):
    parts = ("(.*\n)*" if p == "..." else p.replace("[..]", ".*") + "\n" for p in pattern)
    return bool(re.fullmatch("".join(parts), "".join(f"{line}\n" for line in lines)))


def quiet(pattern, lines, **options):
    return IN_SUITES.quiet("\n".join(pattern), "\n".join(lines), **options).split("\n")


@given(PATTERNS, LINES)
def test_it_matches_what_a_regex_would(pattern, lines):
    assert (quiet(pattern, lines) == pattern) == by_a_regex(pattern, lines)


@given(PATTERNS, LINES)
def test_in_any_order_means_in_some_order(pattern, lines):
    possible = any(by_a_regex(pattern, order) for order in permutations(lines))
    assert (quiet(pattern, lines, unordered=True) == pattern) == possible


@given(PATTERNS, LINES, st.booleans())
def test_what_is_shown_is_a_pattern_that_the_text_matches(pattern, lines, unordered):
    shown = quiet(pattern, lines, unordered=unordered)
    assert quiet(shown, lines, unordered=unordered) == shown


def test_only_the_line_that_does_not_match_is_shown_as_printed():
    pattern = ["built in [..]ms", "...", "done", "id=[..]"]
    lines = ["built in 7ms", "x", "y", "failed", "id=3"]
    assert quiet(pattern, lines) == ["built in [..]ms", "...", "failed", "id=[..]"]


def test_a_wildcard_does_not_swallow_a_line_ending():
    assert quiet(["took [..]"], ["took 3\r"]) == ["took 3\r"]
    assert quiet(["took [..]"], ["took 1\r2"]) == ["took [..]"]


def test_a_slow_pattern_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(wildcards, "_SECONDS", -1)
    with pytest.raises(ParityError, match="takes too long"):
        quiet(["...", *["a"] * 50, "b", "..."], ["a"] * 500)
