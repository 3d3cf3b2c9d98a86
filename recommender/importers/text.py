"""Bytes to lines of text, within limits."""

import io
import re
from collections.abc import Iterator
from itertools import chain, filterfalse
from typing import BinaryIO

import chardet

from .records import UnreadableFileError, WrongKindError

MAX_TEXT_BYTES = 2 * 2**30
MAX_LINES = 30_000_000
MAX_LINE_LENGTH = 100_000
# With any other code page among them, chardet misreads about 4% of Windows-1252 tables that have few accents.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
BLOCK_BYTES = 2**20
BATCH_LENGTH = 2**13  # under the limit for a line, so only the last line of a batch can be too long
MEDIA_TYPES = {"image": "an image", "audio": "audio", "video": "a video"}
SIGNATURE_BYTES = 64
# "Êèíî" is Cyrillic read as Windows-1252. No Western European name has four accented letters and no other.
_GARBLED_NAME = re.compile(r"\b[À-ÿ](?:\W?[À-ÿ]){3,}\b")


def check_text_file(stream: BinaryIO) -> None:
    """Raise an error for a media file, and for text above MAX_TEXT_BYTES or MAX_LINES."""
    stream.seek(0)
    mime_type = str(chardet.detect(stream.read(SIGNATURE_BYTES))["mime_type"])
    if description := MEDIA_TYPES.get(mime_type.partition("/")[0]):
        raise WrongKindError(f"The file is {description}, and no known export or table.")
    line_count = 0
    for block in _read_blocks(stream):
        line_count += (break_count := block.count(b"\n") or block.count(b"\r"))
        if stream.tell() > MAX_TEXT_BYTES or line_count > MAX_LINES:
            raise UnreadableFileError(
                f"The file holds over {MAX_TEXT_BYTES >> 30} GB of text or {MAX_LINES:,} lines. Split it."
            )
        if not break_count:
            break  # `read_lines` refuses a line so long


def find_encoding(stream: BinaryIO) -> str:
    """Return chardet's codec for the first block that is not ASCII, which is UTF-8 if there is none."""
    block = next(filterfalse(bytes.isascii, _read_blocks(stream)), b"")
    result = chardet.detect(block, max_bytes=2 * BLOCK_BYTES, include_encodings=ENCODINGS, compat_names=False)
    return result["encoding"] or "utf-8"


def _read_blocks(stream: BinaryIO) -> Iterator[bytes]:
    stream.seek(0)
    while block := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
        yield block


def read_lines(stream: BinaryIO, encoding: str) -> Iterator[str]:
    """Every line from the start of the stream, whichever way it ends."""
    return chain.from_iterable(_batches(stream, encoding))


def open_text(stream: BinaryIO, encoding: str) -> io.TextIOWrapper:
    stream.seek(0)
    return io.TextIOWrapper(_Borrowed(stream), encoding)


def _batches(stream: BinaryIO, encoding: str) -> Iterator[list[str]]:
    text = open_text(stream, encoding)
    count = 0
    try:
        while batch := text.read(BATCH_LENGTH) + text.readline(MAX_LINE_LENGTH + 1):
            lines = io.StringIO(batch).readlines()
            count += len(lines)
            if len(lines[-1]) > MAX_LINE_LENGTH:
                raise WrongKindError(f"Line {count} is over {MAX_LINE_LENGTH:,} characters long.")
            if encoding == "cp1252" and (garbled := _GARBLED_NAME.search(batch)):
                raise UnreadableFileError(
                    f"“{garbled[0][:40]}” is garbled. The file seems to use the code page of another "
                    "alphabet, such as Windows-1251. Save it as UTF-8."
                )
            yield lines
    except UnicodeError as error:
        raise WrongKindError(
            "The file is not text, or is not in UTF-8, UTF-16 or Windows-1252 throughout."
        ) from error


class _Borrowed(io.BytesIO):
    """Reads another's stream. A text wrapper closes what it wraps, and the stream must stay open."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def read1(self, size: int | None = -1) -> bytes:
        return self.stream.read(size or -1)
