"""Fragmented MP4: a header, then pairs of `moof` and `mdat` boxes, each pair playable after the header."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

TICKS_PER_S = 1000
_BOX = struct.Struct(">I4s")
_TIME = struct.Struct(">Q")


def part_ends(file: BinaryIO) -> Iterator[int]:
    """Where the header and each whole fragment end."""
    length, position = file.seek(0, io.SEEK_END), 0
    while position + _BOX.size <= length:
        file.seek(position)
        size, kind = _BOX.unpack(file.read(_BOX.size))
        position += size
        if size < _BOX.size or position > length:
            return
        if kind in (b"moov", b"mdat"):
            yield position


def is_header(part: bytes) -> bool:
    return bool(_BOX.unpack_from(part)[1] == b"ftyp")


def starting_at(fragment: bytes, seconds: float) -> bytes:
    """The fragment, moved to this time."""
    # The box's name is followed by a version and flags, and then by the time.
    at = fragment.index(b"tfdt") + 8
    return fragment[:at] + _TIME.pack(round(seconds * TICKS_PER_S)) + fragment[at + _TIME.size :]
