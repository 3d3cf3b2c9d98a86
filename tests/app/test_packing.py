"""The file that snapshots and the results of steps are kept in."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
from django.utils.module_loading import import_string
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.lib import format as npy

from recommender import packing
from recommender.engine.arrays import Rows
from recommender.engine.history import PLAY

LEAVES = (
    st.none()
    | st.integers()
    | st.text()
    | arrays.arrays(st.sampled_from([np.bool_, np.int8, np.float32, PLAY]), arrays.array_shapes(min_side=0))
    | arrays.arrays(np.int64, (3, 4)).map(np.transpose)
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner) | st.builds(Rows, inner, inner, inner),
    max_leaves=8,
)


def plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return (type(value), list(map(plain, value))) if isinstance(value, list | tuple) else value


@given(value=VALUES)
def test_a_value_comes_back_as_it_was(tmp_path_factory, value):
    packing.pack(value, path := tmp_path_factory.mktemp("packed") / "file")
    assert plain(packing.unpack(path)) == plain(value)


def test_any_cut_or_flipped_byte_is_noticed(tmp_path):
    packing.pack(Rows.single(np.arange(3), np.ones(3)), path := tmp_path / "file")
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(packing.UnreadableError):
                packing.unpack(path)


def write_file_of_kind(path, kind, fields):
    tree = json.dumps({"kind": kind, "fields": fields}).encode()
    path.write_bytes(tree + struct.pack("<QII", 0, packing.FORMAT, zlib.crc32(tree)))
    return path


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("collections.Counter", {}),
        ("urllib.parse.DefragResult", {"url": "", "fragment": ""}),  # a named tuple of another package
        ("recommender.services.history.Counts", {}),  # ours, but not a tuple
    ],
)
def test_only_our_named_tuples_are_built(tmp_path, kind, fields):
    import_string(kind)(**fields)  # it can be built, so only the guard refuses it
    with pytest.raises(packing.UnreadableError, match="not one of our named tuples"):
        packing.unpack(write_file_of_kind(tmp_path / "file", kind, fields))


@pytest.mark.parametrize(
    "kind", ["recommender.packing.pack", "recommender.engine.arrays.Rows", "recommender.gone.Kind"]
)
def test_function_incomplete_tuple_and_missing_class_are_unreadable(tmp_path, kind):
    with pytest.raises(packing.UnreadableError):
        packing.unpack(write_file_of_kind(tmp_path / "file", kind, {}))


def test_array_of_objects_is_refused(tmp_path):
    npy.write_array_header_1_0(header := io.BytesIO(), {"descr": "|O", "fortran_order": False, "shape": (0,)})
    content = header.getvalue() + b'{"array": 0}'
    trailer = struct.pack("<QII", header.tell(), packing.FORMAT, zlib.crc32(content))
    (path := tmp_path / "file").write_bytes(content + trailer)
    with pytest.raises(packing.UnreadableError, match="holds objects"):
        packing.unpack(path)
