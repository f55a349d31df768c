"""Bytes as readable text, such that different bytes never give the same text."""

import re

from parity.files import sniff_encoding

# The CLI's own opening bracket is escaped only where it could pass for one of our marks.
_LOOKS_LIKE_A_MARK = re.compile(r"⟦(?=0x[0-9A-F]{2}⟧|UTF-|CR⟧|NO-EOL⟧|TEXT⟧|\[⟧)")


def decode(data: bytes) -> str:
    encoding, _ = sniff_encoding(data)
    if encoding != "utf-8":
        try:
            return f"⟦{encoding.upper()}⟧{_escape(data.decode(encoding))}"
        except UnicodeDecodeError:
            pass
    try:
        return _escape(data.decode())
    except UnicodeDecodeError:
        text = _escape(data.decode(errors="surrogateescape"))
        return text.translate({0xDC00 + byte: f"⟦0x{byte:02X}⟧" for byte in range(0x80, 0x100)})


def _escape(text: str) -> str:
    return _LOOKS_LIKE_A_MARK.sub("⟦[⟧", text) if "⟦" in text else text
