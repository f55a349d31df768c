import re

from hypothesis import strategies as st

any_text = st.text(st.characters(), max_size=20)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(10**30), 10**30)
    | st.floats(allow_nan=False, allow_infinity=False)
    | any_text.filter(lambda text: not any("\ud800" <= c <= "\udbff" for c in text))
)
json_values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=6), inner, max_size=4)
    ),
    max_leaves=12,
)
output_bytes = st.lists(
    st.sampled_from(
        [b"\r\n", b"\n", b"\r", b" ", b"\t", b"\\", b"/", b"a", b"\xff", b"\xef\xbb\xbf"]
    )
    | st.sampled_from(
        [b"--- stderr", b"--- stdout", b"\\ ", "⟦".encode(), b"CR", "⟧".encode(), b"0xFF"]
    )
    | st.sampled_from(
        [mark.encode() for mark in ("⟦0xFF⟧", "⟦CR⟧", "⟦NO-EOL⟧", "⟦UTF-16-LE⟧", "⟦[⟧")]
    )
    | st.binary(max_size=3),
    max_size=12,
).map(b"".join)

SAVED_FORMS = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
}


def undecoded(text):
    """The bytes that a decoded stream, or a golden's section, stands for."""
    label = re.match("⟦(UTF-..-.E)⟧", text)
    codec = label[1] if label else "utf-8"
    marks = {"CR": "\r", "[": "⟦", "TEXT": ""}
    pieces = re.split(
        r"⟦(0x[0-9A-F]{2}|CR|\[|TEXT)⟧",
        text[label.end() if label else 0 :].removesuffix("⟦NO-EOL⟧\n"),
    )
    data = b""
    for position, piece in enumerate(pieces):
        if position % 2 and piece not in marks:
            data += bytes([int(piece, 16)])
        else:
            data += (marks[piece] if position % 2 else piece).encode(codec)
    return data
