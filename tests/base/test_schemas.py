"""JSON Schema, as the specifications have it."""

import pytest

from parity.base.schemas import Schema
from tests.support.workspace import case


@pytest.mark.parametrize(
    ("schema", "fits", "breaks"),
    [
        ({"pattern": r"^\p{L}+$"}, "é日", "a1"),
        ({"pattern": r"^(?<y>\d{4})-\k<y>$"}, "2020-2020", "2020-2021"),
        ({"pattern": r"^\d$"}, "3", "٣"),
        ({"pattern": r"^[\w-]+$"}, "a-_", "é"),
        ({"pattern": r"^[\D]$"}, "٣", "3"),
        ({"pattern": "^a$"}, "a", "a\n"),
        ({"pattern": r"^[^][$.\]]\u{1F600}$"}, "\n$😀", "\nx😀"),
        ({"pattern": r"^a{d}$"}, "a{d}", ""),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"multipleOf": 3}, 3 * 10**30, 10**30),
        ({"format": "date-time"}, "2020-02-29T00:00:00Z", "2021-02-29T00:00:00Z"),
        ({"format": "uri"}, "a://b", "not one"),
        ({"format": "uuid"}, "00000000-0000-0000-0000-000000000000", "0"),
        ({"format": "hostname"}, "a.example", "a b"),
        ({"patternProperties": {r"^\p{Lu}": {"type": "null"}}}, {"É": None}, {"É": 1}),
        (
            {"patternProperties": {r"^\p{Lu}": {}}, "additionalProperties": False},
            {"É": 1},
            {"é": 1},
        ),
        (
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "multipleOf": 0.01,
                "items": {"$ref": "#"},
            },
            [[19.99]],
            [[0.001]],
        ),
    ],
    ids=ascii,
)
def test_a_keyword_accepts_and_refuses(schema, fits, breaks):
    assert Schema(schema).breaches(fits, 9) == []
    assert len(Schema(schema).breaches(breaks, 9)) == 1


def test_what_cannot_be_checked_is_said(space):
    def holds(case_id, schema):
        return case(case_id, """out('"x"')""", expect={"stdout_schema": schema})

    space.suite(holds("own", {"format": "shoe-size"}), holds("loop", {"$ref": "#"}))
    space.parity("collect").expect(
        1,
        'warning: own has the format "shoe-size" in its schema, which cannot be checked',
        "loop.stdoutJson could not be held against its schema: it refers to itself",
        "1 of 2 cases held",
    )
