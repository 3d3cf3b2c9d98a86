"""Streams the XML parts of a zip, within limits on memory and time.

openpyxl builds an object for every cell, style and merged range, so a small file can exhaust memory.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from ..records import UnreadableFileError

CHUNK_BYTES = 2**16
MAX_TAG_BYTES = 2**20
MAX_DEPTH = 100
MAX_DISTINCT_NAMES = 10_000
MAX_TEXT_LENGTH = 100_000

# Once it has ended: the local names of its parent and itself, its attributes, and its text if it is a leaf.
type Element = tuple[str, str, dict[str, str], str]


class ByteBudget:
    def __init__(self, max_bytes: int, subject: str) -> None:
        self._remaining_bytes = max_bytes
        self._message = f"{subject} expands to over {max_bytes >> 20:,} MB. Save the table as CSV."

    def consume(self, byte_count: int) -> None:
        self._remaining_bytes -= byte_count
        if self._remaining_bytes < 0:
            raise UnreadableFileError(self._message)


class XmlPackage(NamedTuple):
    archive: ZipFile
    budget: ByteBudget  # for all parts together

    def read_elements(self, part_name: str, ignored: re.Pattern[bytes] | None = None) -> Iterator[Element]:
        """Yield each element after its children. Matches of `ignored` within a chunk are not parsed."""
        if self.archive.getinfo(part_name).compress_type not in (ZIP_DEFLATED, ZIP_STORED):
            raise ValueError(f"{part_name} uses a compression method that xlsx does not allow.")
        parser = _ElementParser()
        with self.archive.open(part_name) as part:
            while chunk := part.read(CHUNK_BYTES):
                self.budget.consume(len(chunk))
                yield from parser.feed(ignored.sub(b"", chunk) if ignored else chunk)
        yield from parser.feed(b"", is_final=True)


def check_text_length(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise UnreadableFileError(f"A cell has over {MAX_TEXT_LENGTH:,} characters. Shorten it.")
    return text


class _ElementParser:
    """Keeps only the elements that are open and those that ended in the current chunk."""

    def __init__(self) -> None:
        self._open: list[tuple[str, dict[str, str]]] = [("", {})]
        self._ended: list[Element] = []
        self._text, self._byte_count = "", 0
        self._names: dict[str, str] = {}
        self._parser = parser = expat.ParserCreate(intern=self._names)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start_element, self._end_element
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._add_text, self._reject_doctype

    def feed(self, chunk: bytes, *, is_final: bool = False) -> list[Element]:
        self._ended = []
        self._parser.Parse(chunk, is_final)
        self._byte_count += len(chunk)
        if (
            self._byte_count - self._parser.CurrentByteIndex > MAX_TAG_BYTES
            or len(self._open) > MAX_DEPTH
            or len(self._names) > MAX_DISTINCT_NAMES
        ):
            raise ValueError("The XML exceeds MAX_TAG_BYTES, MAX_DEPTH or MAX_DISTINCT_NAMES.")
        return self._ended

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append((name.rpartition(":")[2], attributes))
        self._text = ""

    def _end_element(self, _name: str) -> None:
        name, attributes = self._open.pop()
        self._ended.append((self._open[-1][0], name, attributes, self._text))
        self._text = ""

    def _add_text(self, text: str) -> None:
        self._text = check_text_length(self._text + text)

    def _reject_doctype(self, *_: object) -> NoReturn:
        raise ValueError("A document type declaration could define entities.")
