import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity.drivers.dialog.screen import Screen
from parity.model.case import Terminal

DRAWN = {
    "spinner": ("- wait\r\\ wait\r\x1b[Kdone", "done"),
    "redraw": ("a\r\nb\r\n\x1b[2A\x1b[Jc", "c"),
    "scrollback": ("1\r\n2\r\n3\r\n4\r\n5", "1\n2\n3\n4\n5"),
    "wrap": ("0123456789ab", "0123456789\nab"),
    "other screen": ("a\r\n\x1b[?1049h1\r\n2\r\n3\r\n4\x1b[?1049lb", "a\nb"),
    "queries": ("a\x1bP+q544e\x1b\\\x1b]11;?\x07\x1b[>1u\x1b[<u\x1b[2 q\x1b[?2026$pb", "ab"),
    "link": ("\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\", "a"),
    "colons": ("\x1b[38:2::1:2:3ma\x1b[4:3mb", "ab"),
    "no width": ("⚠️ x 日本", "⚠️ x 日本"),
    "scroll": ("a\r\nb\x1b[1Sc", "a\nb\n c"),
    "controls": ("a\x03b\x00c\x7f", "abc"),
    "saved": ("a\x1b[sbc\x1b[ux", "axc"),
    "odd parameters": ("a\x1b[1;2;3;4A\x1b[9K\x1b[?1mb", "ab"),
}


def drawn(*chunks, **keys):
    replies = []
    screen = Screen(Terminal(columns=10, rows=3, **keys), replies.append)
    for chunk in chunks:
        screen.feed(chunk)
    return screen.text().removesuffix("\n"), b"".join(replies)


@pytest.mark.parametrize("name", DRAWN)
def test_the_screen_is_the_same_however_its_bytes_arrive(name):
    data, shown = DRAWN[name][0].encode(), DRAWN[name][1]
    assert drawn(data)[0] == shown
    assert drawn(*(bytes([byte]) for byte in data))[0] == shown


def test_it_says_where_the_cursor_is():
    assert drawn(b"ab\x1b[6n\r\n\x1b[?6n")[1] == b"\x1b[1;3R\x1b[2;1R"


def test_styles_show_only_where_they_are_asked_for():
    data = b"\x1b[1;31mno\x1b[0m way"
    assert drawn(data)[0] == "no way"
    assert drawn(data, colour=True)[0] == "⟦bold red⟧no⟦/⟧ way"


@given(
    st.lists(st.sampled_from([*"[?;019AHJKLPSmrhl\r\n日x", "\x1b", "\x1b[", "\x1b["]), max_size=40)
)
def test_no_sequence_breaks_it(pieces):
    assert drawn("".join(pieces).encode(), b"\x1b\\\x18\x1bc\x1bcok")[0].endswith("ok")
