"""Named tuples of arrays as one file that can be mapped into memory. Reading one runs none of its content.

The file holds the arrays as .npy files end to end, then JSON that says where each belongs, then a trailer.
"""

import json
import mmap
import struct
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from django.utils.module_loading import import_string
from numpy.lib import format as npy

FORMAT = 7  # raise it when a stored array comes to mean something else
_TRAILER = struct.Struct("<QII")  # where the JSON starts, the format, and the CRC-32 of all before


class UnreadableError(Exception):
    """The file is damaged, or another version wrote it."""


def pack(value: Any, path: Path) -> None:
    with path.open("w+b") as file:
        tree = json.dumps(_describe(value, file))
        start = file.tell()
        file.write(tree.encode())
        file.flush()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as written:
            checksum = zlib.crc32(written)
        file.write(_TRAILER.pack(start, FORMAT, checksum))


def unpack(path: Path, *, checked: bool = False) -> Any:
    """Compiled code trusts its indices, so all of the file is summed, unless it was `checked` before."""
    try:
        with path.open("rb") as file:
            # Copy-on-write shares pages as read-only would, and numba needs no second compilation for it.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        start, version, checksum = _TRAILER.unpack(mapped[-_TRAILER.size :])
        if version != FORMAT or not (checked or zlib.crc32(memoryview(mapped)[: -_TRAILER.size]) == checksum):
            raise UnreadableError(f"{path.name} is damaged, or not in format {FORMAT}")
        return _build(json.loads(mapped[start : -_TRAILER.size]), mapped)
    except (ValueError, TypeError, ImportError, struct.error) as error:
        raise UnreadableError(f"{path.name}: {error}") from error


def _describe(value: Any, file: IO[bytes]) -> Any:
    """As JSON, with its arrays written to the file. A field that has its default is left out."""
    if isinstance(value, np.ndarray):
        file.write(bytes(-file.tell() % npy.ARRAY_ALIGN))
        start = file.tell()
        np.save(file, value, allow_pickle=False)
        return {"array": start}
    if isinstance(value, list):
        return [_describe(item, file) for item in value]
    if isinstance(value, dict):
        return {"fields": {name: _describe(item, file) for name, item in value.items()}}
    if isinstance(value, tuple):
        kind: Any = type(value)
        defaults = kind._field_defaults
        fields = {
            name: item
            for name, item in zip(kind._fields, value, strict=True)
            if name not in defaults or item is not defaults[name]
        }
        return {"kind": f"{kind.__module__}.{kind.__name__}", **_describe(fields, file)}
    return value.item() if isinstance(value, np.generic) else value


def _build(node: Any, mapped: Any) -> Any:
    if isinstance(node, list):
        return [_build(item, mapped) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        mapped.seek(node["array"])
        npy.read_magic(mapped)
        shape, is_fortran, dtype = npy.read_array_header_1_0(mapped)
        if dtype.hasobject:
            raise ValueError("an array holds objects")
        return np.ndarray(shape, dtype, mapped, mapped.tell(), order="F" if is_fortran else "C")
    fields = {name: _build(item, mapped) for name, item in node["fields"].items()}
    if "kind" not in node:
        return fields
    if not (
        node["kind"].startswith("recommender.") and issubclass(kind := import_string(node["kind"]), tuple)
    ):
        raise ValueError(f"{node['kind']} is not one of our named tuples")
    return kind(**fields)
