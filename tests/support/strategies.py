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
    | st.binary(max_size=3),
    max_size=12,
).map(b"".join)

SAVED_FORMS = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
}
