"""H.264 in the form of Annex B, where a start code leads each NAL unit."""

import re
from collections.abc import Iterator

_START = b"\0\0\0\1"
_UNIT = re.compile(b"\0\0\1(.)", re.DOTALL)
_SLICES, _IDR, _SPS, _PPS = range(1, 6), 5, 7, 8


class AnnexB:
    """Rewrites a stream's packets so that decoding can begin at any key frame, with nothing else known."""

    def __init__(self, extradata: bytes = b"") -> None:
        self._length_size = 0
        """MP4 and Matroska put its length before each unit instead, in so many bytes."""
        if len(extradata) > 6 and extradata[0] == 1:
            self._length_size = extradata[4] % 4 + 1
            extradata = _START + _START.join(_avcc_units(extradata))
        self._sets = parameter_sets(extradata)

    def rewrite(self, data: bytes, *, key: bool) -> bytes:
        """Returns nothing for a packet of only parameter sets, which then go with each key frame."""
        if self._length_size:
            data = _START + _START.join(_prefixed_units(data, self._length_size))
        if sets := parameter_sets(data):
            self._sets = sets
            return data if _first_slice(data) else b""
        return self._sets + data if key else data


def is_idr(data: bytes) -> bool:
    """Whether nothing after it refers to a picture before it. Chromium cannot start at other key frames."""
    return _first_slice(data) == _IDR


def _first_slice(data: bytes) -> int:
    kinds = (unit[1][0] % 32 for unit in _UNIT.finditer(data))
    return next((kind for kind in kinds if kind in _SLICES), 0)


def parameter_sets(data: bytes) -> bytes:
    """Those that stand before the first slice, if there is an SPS among them."""
    sets, kinds = b"", set()
    for unit in _UNIT.finditer(data):
        if (kind := unit[1][0] % 32) in _SLICES:
            break
        if kind in (_SPS, _PPS):
            kinds.add(kind)
            end = data.find(_START[1:], unit.end())
            sets += _START + data[unit.start(1) : end if end >= 0 else None].rstrip(b"\0")
    return sets if _SPS in kinds else b""


def _prefixed_units(data: bytes, length_size: int) -> Iterator[bytes]:
    end = 0
    while (start := end + length_size) < len(data):
        end = start + int.from_bytes(data[end:start], "big")
        yield data[start:end]


def _avcc_units(record: bytes) -> Iterator[bytes]:
    """The SPSs and then the PPSs of an AVCDecoderConfigurationRecord (ISO/IEC 14496-15)."""
    at = 5
    for count_bits in 0x1F, 0xFF:
        count, at = int.from_bytes(record[at : at + 1], "big") & count_bits, at + 1
        for _ in range(count):
            start, at = at + 2, at + 2 + int.from_bytes(record[at : at + 2], "big")
            yield record[start:at]
