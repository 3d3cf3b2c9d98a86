"""Text in an unsupported encoding, and a file that is not text, are refused for their own reasons."""

import pytest

from recommender.importers import text

from .helpers import names, refusal

HEADER, LATIN_ROW = "artist,title\n", "Abba,Dancing Queen\n"


@pytest.mark.parametrize("latin_row_count", [0, 3, 30_000])
@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1251", "Кино,Группа крови"),
        ("cp1251", "ДДТ,Мир"),
        ("cp1251", "t.A.T.u.,Я сошла с ума"),
        ("cp1251", "Би-2,Варвара"),
        ("koi8-r", "Ария,Штиль"),
        ("cp1253", "Άννα Βίσση,Δώδεκα"),
    ],
)
def test_table_in_another_alphabets_code_page_is_refused(encoding, row, latin_row_count):
    content = f"{HEADER}{LATIN_ROW * latin_row_count}{row}\n"
    assert "as UTF-8" in refusal(content.encode(encoding))
    assert names(content)[-1] == tuple(row.split(","))


@pytest.mark.parametrize(
    "row", ["Jäääär,Õhtu", "Ólafur Arnalds,Þú ert jörðin", "Zaz,“À l’été…”", "Kollektivet,ÆØÅ"]
)
def test_heavily_accented_windows_1252_is_read(row):
    assert names(f"{HEADER}{row}\n".encode("cp1252")) == [tuple(row.split(","))]


def test_rockbox_log_in_windows_1251_is_refused():
    log = "#AUDIOSCROBBLER/1.1\n#TZ/UTC\nКино\t\tКукушка\t1\t200\tL\t1700000000\t\n"
    assert names(log) == [("Кино", "Кукушка")]
    assert "as UTF-8" in refusal(log.encode("cp1251"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("block_bytes", range(28, 38))
def test_an_accent_is_read_wherever_a_block_ends(monkeypatch, block_bytes, encoding):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    assert names(f"{HEADER}{LATIN_ROW * 3}Björk,Jóga\n".encode(encoding))[-1] == ("Björk", "Jóga")


@pytest.mark.parametrize(
    ("start", "expected_message"),
    [
        (b"\xff\xd8\xff\xe1\0\x10Exif\0\0", "an image"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "an image"),
        (b"RIFF\x10\0\0\0WEBPVP8 ", "an image"),
        (b"II*\0\x08\0\0\0", "an image"),
        (b"fLaC\0\0\0\x22", "audio"),
        (b"\1\2\3", "not text"),
    ],
)
def test_binary_file_is_not_told_to_change_its_encoding(start, expected_message):
    message = refusal(start + bytes(range(256)))
    assert expected_message in message
    assert "Save it" not in message
