"""System libraries that an older Wine lacks, made as forwarders to what it has."""

import struct
from pathlib import Path

from parity.base.files import write_atomic

# Current Go and Rust get random bytes from this one. Both functions take a buffer and its length.
_FORWARDERS = {"bcryptprimitives.dll": ("ProcessPrng", "advapi32.SystemFunction036")}
_PAGE, _SECTOR = 0x1000, 0x200


def supply_missing_libraries(system_folder: Path) -> None:
    for name, (export, destination) in _FORWARDERS.items():
        if not (system_folder / name).exists():
            write_atomic(system_folder / name, forwarder(name, export, destination))


def forwarder(library: str, export: str, destination: str) -> bytes:
    """A 64-bit PE library with no code: one section, which is its export table.

    An export whose address lies inside that table is read as the name of another library's.
    """
    tables = _PAGE + 40  # an address, a name and an ordinal follow the directory
    texts = [text.encode() + b"\0" for text in (library, export, destination)]
    own, name, address = (tables + 10 + sum(map(len, texts[:n])) for n in range(3))
    directory = struct.pack("<12x7I", own, 1, 1, 1, tables, tables + 4, tables + 8)
    exports = directory + struct.pack("<IIH", address, name, 0) + b"".join(texts)
    # x86-64, one section; an executable image that is a DLL and handles large addresses.
    file_header = struct.pack("<4sHH12xHH", b"PE", 0x8664, 1, 240, 0x2022)
    optional_header = struct.pack(
        "<H22xQII H6xH6x II4xHH 4Q4xI II120x",
        *(0x20B, 0x1_8000_0000, _PAGE, _SECTOR),  # PE32+, its base and its alignments
        *(6, 6),  # the oldest Windows
        *(2 * _PAGE, _SECTOR, 3, 0x160),  # its sizes; for a console; movable and not executable
        *(2**20, _PAGE, 2**20, _PAGE, 16),  # stack, heap, and the number of directories
        *(_PAGE, len(exports)),
    )
    section = struct.pack(
        "<8s4I12xI", b".edata", len(exports), _PAGE, _SECTOR, _SECTOR, 0x4000_0040
    )
    headers = struct.pack("<60sI", b"MZ", 64) + file_header + optional_header + section
    return headers.ljust(_SECTOR, b"\0") + exports.ljust(_SECTOR, b"\0")
