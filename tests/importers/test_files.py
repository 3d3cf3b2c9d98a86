import csv
import gzip
import io
import zipfile
from datetime import datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.importers import text
from recommender.importers.formats import ACCEPTED, open_source
from recommender.importers.records import Features, Record, Spelling
from recommender.importers.table import workbook as workbook_reader

from .helpers import names, read, records, refusal, saved, workbook

CLEAN = "artist,title,rating\nBjörk,Jóga,5\nMotörhead,She’s Gone,3\n"
EXPECTED = [
    Record(2, Spelling("Björk", "Jóga"), stars=5),
    Record(3, Spelling("Motörhead", "She’s Gone"), stars=3),
]
SAVED_AS: dict[str, str | bytes] = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", " , ")},
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty columns": CLEAN.replace(",", ",,").replace("\n", ",,\n"),
    "DOS end mark": CLEAN + "\x1a",
    "gzip": gzip.compress(CLEAN.encode("cp1252"), mtime=0),
}


def zipped() -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("plays.csv", CLEAN)
    return stream.getvalue()


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_same_records(way: str) -> None:
    assert read(SAVED_AS[way]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("artist", ["Björk", "Beyoncé", "Mø", "JAŸ-Z"])
@pytest.mark.parametrize("rows_before", [0, 2_500])
def test_a_single_accent_is_read_however_late(encoding: str, artist: str, rows_before: int) -> None:
    content = "artist,title\n" + f"Abba,{'x' * 490}\n" * rows_before + f"{artist},Halo\n"
    assert names(content.encode(encoding))[-1] == (artist, "Halo")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows() -> None:
    content = (
        'My music\n\nartist,title,notes\nA,One,"two\nlines, long"\n,,\n\ufeffArtist,Title,Notes\nB,Two\n'
    )
    assert [(found.row, found.spelling.title) for found in records(content)] == [(4, "One"), (7, "Two")]


def test_a_second_header_in_another_order_stops_the_file() -> None:
    assert "Row 3 is the header again" in refusal("artist,title\nAbba,SOS\ntitle,artist\nHalo,Beyoncé\n")


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "songs",
    [
        [("A", '"Heroes'), ("B", "Two"), ("C", "Three")],
        [("A", '"Heroes'), ("B", "Two"), ("C", 'Mix 12"')],
        [("A", '"Heroes'), ('B"', "Two")],
        [('"A', "One"), ('B"', "Two")],
        [('"Weird Al" Yankovic', '"One'), ("B", '"Two'), ("C", 'A "B" C')],
    ],
)
def test_a_stray_quote_swallows_no_rows(separator: str, songs: list[tuple[str, str]]) -> None:
    assert names("\n".join(map(separator.join, [("artist", "title"), *songs]))) == songs


def test_two_stray_quotes_on_a_tab_separated_line_stay_in_their_cells() -> None:
    assert names('artist\ttitle\n"A\tMix 12"\n') == [('"A', 'Mix 12"')]


def test_a_quoted_title_may_hold_a_line_break() -> None:
    assert names('artist,title\nA,"Hello,\nGoodbye"\n') == [("A", "Hello, Goodbye")]


def test_notes_that_may_hide_a_row_stop_the_file() -> None:
    assert "Row 2: the quote" in refusal('artist,title,notes\nA,One,"good\nB,Two,on 12"\n')


def test_the_stream_stays_open_and_progress_rises_to_one() -> None:
    stream = io.BytesIO(b"artist,title\n" + b"Abba,SOS\n" * 10_000)
    with open_source(stream) as source:
        fractions = [source.fraction_read() for _ in source.records]
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.2
    assert fractions[-1] == 1
    assert not stream.closed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"%PDF-1.7\n", "a PDF"),
        (b'[{"artist": "Abba", "title": "SOS"}]', "JSON"),
        (b"<?xml version='1.0'?>", "XML"),
        (bytes(range(256)), "not text"),
        (zipped(), "not a readable xlsx"),
        (saved(workbook(Songs=[["artist", "title"]]))[:-99], "not a readable xlsx"),
        (gzip.compress(CLEAN.encode() * 9_999)[:-20], "cut short"),
        (b"Abba,SOS\n", "no artist or title column"),
        (gzip.compress(b"artist,title\n" + b"x" * 5_000_000), "Line 2 is over 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_the_wrong_kind_is_refused_with_what_is_accepted(content: bytes, cause: str) -> None:
    message = refusal(content)
    assert cause in message
    assert ACCEPTED in message


@pytest.mark.parametrize(("limit", "value"), [("MAX_TEXT_BYTES", 500), ("MAX_LINES", 50)])
def test_too_much_text_is_refused(monkeypatch: pytest.MonkeyPatch, limit: str, value: int) -> None:
    monkeypatch.setattr(text, limit, value)
    assert "Split it" in refusal(gzip.compress(CLEAN.encode() * 20))


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_SHEET_ROWS"])
def test_too_large_a_workbook_is_refused(monkeypatch: pytest.MonkeyPatch, limit: str) -> None:
    monkeypatch.setattr(workbook_reader, limit, 1)
    assert "as CSV" in refusal(saved(workbook(Songs=[["artist", "title"], ["Abba", "SOS"]])))


def test_workbook_cells_are_read_as_they_are_shown() -> None:
    at = datetime.fromisoformat("2024-02-01 18:30")
    header = ["artist", "title", "rating", "date", "duration"]
    book = workbook(Songs=[header, [311, 1979.0, 4.0, at, time(3, 22)], ["A", 1], ["B", "=1+1"]])
    sheet = book["Songs"]
    sheet["E2"].number_format, sheet["B3"].number_format, sheet["B4"].data_type = "h:mm", "0%", "s"
    sheet["XFD9"] = "a far note"
    assert read(saved(book)) == [
        Record(2, Spelling("311", "1979"), stars=4, at=at, features=Features(duration=202)),
        Record(3, Spelling("A", "100%")),
        Record(4, Spelling("B", "=1+1")),
    ]


def test_the_first_visible_sheet_with_a_header_is_read_and_later_ones_are_named() -> None:
    table = [["artist", "title"], ["Cher", "Believe"]]
    songs: list[list[object]] = [["My music"], [], [None, "artist", "title"], [None, "Abba", "SOS"]]
    book = workbook(About=[["Hello"]], Hidden=table, Songs=songs, Old=table)
    book["Hidden"].sheet_state = "hidden"
    with open_source(stream := io.BytesIO(saved(book))) as source:
        assert list(source.records) == [Record(4, Spelling("Abba", "SOS"))]
        assert (source.ignored_sheets, source.fraction_read()) == (("Old",), 1)
    assert not stream.closed


NAMES = st.text("abZ019 ,;|\"'=.-éöÆ’", min_size=1, max_size=12).map(str.strip).filter(bool)
TIMES = st.datetimes(datetime.fromisoformat("1990-01-01"), datetime.fromisoformat("2040-01-01"))


@settings(derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(NAMES, NAMES, st.integers(1, 5), TIMES), max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    date_format=st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%d %b %Y %I:%M:%S.%f %p"]),
)
def test_what_is_written_is_read_back(
    rows: list[tuple[str, str, int, datetime]], separator: str, quoting: int, encoding: str, date_format: str
) -> None:
    writer = csv.writer(written := io.StringIO(), delimiter=separator, quoting=quoting)  # type: ignore[arg-type]
    writer.writerow(["artist", "title", "rating", "timestamp"])
    writer.writerows((*row[:3], row[3].strftime(date_format)) for row in rows)
    found = records(written.getvalue().encode(encoding))
    assert [(*record.spelling[:2], record.stars, record.at) for record in found] == rows
