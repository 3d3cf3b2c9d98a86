import gzip
import zipfile

import pytest

from recommender.importers import members, walking
from recommender.importers.members import TooLargeError
from recommender.importers.records import Rejected
from tests.importers.data_sets import tarred, written, zipped

FILES = {"a": b"first", "in/b": b"second", "c": b"third"}


@pytest.fixture
def walk(tmp_path):
    def walk(content):
        """Each member's content, or None where it is damaged."""
        found = {}
        for member in walking.Walk(*written(tmp_path, {"file": content})):
            if isinstance(member, Rejected):
                found[member.file] = None
            else:
                with member.stream:
                    found[member.name] = member.read(100)
        return found

    return walk


@pytest.mark.parametrize("held", [0, 100])
@pytest.mark.parametrize(
    "archive",
    [zipped(FILES), zipped(FILES, zipfile.ZIP_BZIP2), tarred(FILES), tarred(FILES, "w:gz")],
    ids=len,
)
def test_every_member_of_an_archive_is_found(walk, monkeypatch, archive, held):
    monkeypatch.setattr(walking, "HELD_IN_MEMORY", held)
    assert walk(archive) == FILES


def test_a_zip_with_64_bit_sizes_is_read(walk, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 5)
    assert walk(zipped(FILES)) == FILES


def test_archives_and_gzipped_files_are_read_inside_archives(walk):
    assert walk(tarred({"z": zipped({"g": gzip.compress(b"deep")})})) == {"z/g": b"deep"}


def test_a_damaged_member_of_a_zip_costs_no_other(walk):
    archive = zipped(FILES, zipfile.ZIP_STORED).replace(b"second", b"sekond")
    assert walk(archive) == FILES | {"in/b": None}


def test_a_damaged_header_in_a_tar_costs_no_other_member(walk):
    found = walk(tarred(FILES).replace(b"in/b", b"in/x"))
    assert found == {"a": b"first", "(the member before c)": None, "c": b"third"}


@pytest.mark.parametrize("length", [1024, 1100])
def test_a_tar_that_is_cut_short_gives_what_it_has_and_says_so(walk, length):
    assert walk(tarred(FILES)[:length]) == {"a": b"first", "": None}


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("module", "limits", "told"),
    [
        (walking, {"MAX_MEMBERS": 2}, "over 2 files"),
        (walking, {"MAX_NESTING": 1}, "more than 1 deep"),
        (walking, {"MAX_UNPACKED_BYTES": 10}, "Unpack it first"),
        (walking, {"MAX_EXPANSION": 0, "ANY_ARCHIVE_MAY_HOLD": 10}, "times its size"),
        (members, {"MAX_MEMBER_BYTES": 5}, "A file in it"),
    ],
)
def test_an_archive_past_a_limit_is_refused(walk, monkeypatch, pack, module, limits, told):
    for name, value in limits.items():
        monkeypatch.setattr(module, name, value)
    with pytest.raises(TooLargeError, match=told):
        walk(pack({"inner": pack(FILES)}))
