"""Reads a zip one member at a time. `zipfile.ZipFile` holds half a gigabyte for a million members."""

import io
import struct
from collections.abc import Iterator
from typing import IO, BinaryIO
from zipfile import BadZipFile, ZipExtFile, ZipInfo

# The records of PKWARE's APPNOTE, section 4.3, with only the fields that are needed.
_END = struct.Struct("<12xLL2x")  # the directory's size and place
_END_64 = struct.Struct("<4s36xQQ20x")  # the same, and the locator that follows it
_ENTRY = struct.Struct("<4s4xHH4xLLLHHH8xL")
_LOCAL_HEADER = struct.Struct("<26xHH")
_LONGEST_COMMENT = 0xFFFF
_IN_ZIP64_FIELD = 0xFFFFFFFF
_ENCRYPTED = 1


def entries(stream: BinaryIO) -> Iterator[ZipInfo]:
    """The central directory. The stream may be moved between entries."""
    size, place = _find_directory(stream)
    end = place + size
    while place < end:
        stream.seek(place)
        mark, flags, method, crc, packed, unpacked, name, extra, comment, offset = _ENTRY.unpack(
            stream.read(_ENTRY.size)
        )
        if mark != b"PK\1\2":
            raise BadZipFile("the zip's list of members is broken")
        entry = ZipInfo(stream.read(name).decode(errors="replace"))
        entry.flag_bits, entry.compress_type, entry.CRC = flags, method, crc
        numbers = [unpacked, packed, offset]
        if _IN_ZIP64_FIELD in numbers:
            numbers = _widened(numbers, stream.read(extra))
        entry.file_size, entry.compress_size, entry.header_offset = numbers
        place += _ENTRY.size + name + extra + comment
        yield entry


def open_entry(stream: BinaryIO, entry: ZipInfo) -> IO[bytes]:
    """Reading it to the end checks its sum."""
    if entry.flag_bits & _ENCRYPTED:
        raise BadZipFile("it needs a password")
    stream.seek(entry.header_offset)
    stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
    return ZipExtFile(stream, "r", entry)  # type: ignore[return-value]


def _find_directory(stream: BinaryIO) -> tuple[int, ...]:
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - _LONGEST_COMMENT - _END.size - _END_64.size))
    tail = stream.read()
    if (end := tail.rfind(b"PK\5\6")) < 0:
        raise BadZipFile("the zip has no list of members")
    if end >= _END_64.size and (wide := _END_64.unpack_from(tail, end - _END_64.size))[0] == b"PK\6\6":
        return wide[1:]
    return _END.unpack_from(tail, end)


def _widened(numbers: list[int], extra: bytes) -> list[int]:
    """Numbers too large for their places stand, in order, in the extra field of type 1."""
    fields = io.BytesIO(extra)
    while (field := struct.unpack("<HH", fields.read(4)))[0] != 1:
        fields.read(field[1])
    return [struct.unpack("<Q", fields.read(8))[0] if n == _IN_ZIP64_FIELD else n for n in numbers]
