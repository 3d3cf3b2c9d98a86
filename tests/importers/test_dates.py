import pytest

from .helpers import one_song, record, records, refusal, rejected


def dated(*texts: str) -> str:
    return "artist;title;date\n" + "".join(f"Abba;SOS;{text}\n" for text in texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-01-31", "2024-01-31 00:00:00"),
        (" 2024-01-31T18:30:05Z ", "2024-01-31 18:30:05+00:00"),
        ("2024-01-31 18:30-06:00", "2024-01-31 18:30:00-06:00"),
        ("2024-01-31 18:30:05 UTC", "2024-01-31 18:30:05+00:00"),
        ("2024/1/2 6:30:05.25 pm", "2024-01-02 18:30:05.250000"),
        ("31.01.2024 18:30 +05:30", "2024-01-31 18:30:00+05:30"),
        ("31 Jan 2024 6pm +05:30", "2024-01-31 18:00:00+05:30"),
        ("1/31/24 12:30 AM", "2024-01-31 00:30:00"),
        ("05/05/2024", "2024-05-05 00:00:00"),
        ("05-Jan-24", "2024-01-05 00:00:00"),
        ("22 Mar 2021, 16:55", "2021-03-22 16:55:00"),
        ("January 2nd, 2024 at 6:30\u202fPM", "2024-01-02 18:30:00"),
        ("Wed Jan 31 2024 18:30:05 GMT+0100 (Central European Time)", "2024-01-31 18:30:05+01:00"),
        ("20240131", "2024-01-31 00:00:00"),
        ("2024-01-31 18.30", "2024-01-31 18:30:00"),
        ("45322.75", "2024-01-31 18:00:00"),
        ("1706725805", "2024-01-31 18:30:05+00:00"),
        ("1,706,725,805", "2024-01-31 18:30:05+00:00"),
        ("1 706 725 805", "2024-01-31 18:30:05+00:00"),
        ("1701011200123", "2023-11-26 15:06:40.123000+00:00"),
        ("0", "1970-01-01 00:00:00+00:00"),
        ("2999-01-01", "2999-01-01 00:00:00"),
    ],
)
def test_dates_are_read_as_written(text: str, expected: str) -> None:
    assert str(record("timestamp", text).at) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("yesterday", "Monday", "18:30", "2024", "March 2024", "5 March", "2024-02-30", "2024-13-01"),
        *("15-01-24", "1.7E+09", "9" * 400, "2024-01-31 18:30 CST", "0001-01-01T00:00Z", "31/01/2024 25:00"),
    ],
    ids=lambda text: text[:20],
)
def test_an_incomplete_or_impossible_date_is_rejected(text: str) -> None:
    found = rejected(dated(text))
    assert found.reason == "unreadable date"
    assert text[:20] in found.detail


@pytest.mark.parametrize(("later", "expected"), [("31/01/2024", "2024-02-01"), ("01/31/2024", "2024-01-02")])
def test_a_much_later_date_settles_day_and_month(later: str, expected: str) -> None:
    assert str(records(dated(*["01/02/2024"] * 5_000, later))[0].at).startswith(expected)


@pytest.mark.parametrize("others", [(), ("31/01/2024", "01/31/2024")])
def test_an_unsettled_date_stops_the_file(others: tuple[str, ...]) -> None:
    message = refusal(dated("2024-01-31", "01/02/2024", *others))
    assert "Row 3: the date '01/02/2024'" in message
    assert "YYYY-MM-DD" in message


@pytest.mark.parametrize(
    ("columns", "cells", "at", "context"),
    [
        ("date;time", "2024-01-31;6:30 pm", "2024-01-31 18:30:00", {}),
        ("date;time", "2024-01-31;evening", "2024-01-31 00:00:00", {"time": "evening"}),
        ("timestamp;time", "2024-01-31T17:30Z;18:30", "2024-01-31 17:30:00+00:00", {}),
        ("time", "31/01/2024 18:30", "2024-01-31 18:30:00", {}),
        ("time", "1706725805", "2024-01-31 18:30:05+00:00", {}),
        ("rating;time", "4;18:30", "None", {"time": "evening"}),
    ],
)
def test_the_time_column_is_read_by_what_it_holds(columns: str, cells: str, at: str, context: object) -> None:
    found = record(columns, cells)
    assert (str(found.at), found.context) == (at, context)


def test_times_that_look_like_song_lengths_stop_the_file() -> None:
    assert "Row 2: time '3:22'" in refusal(one_song("time", "3:22"))


@pytest.mark.parametrize(("columns", "cells"), [("timestamp", ""), ("user;date;time;year", "ann;;18:30;0")])
def test_a_log_row_needs_a_date(columns: str, cells: str) -> None:
    assert rejected(one_song(columns, cells)).reason == "no date"


@pytest.mark.parametrize(("column", "cell"), [("rating", ""), ("plays", ""), ("year", "1975"), ("user", "")])
def test_any_other_undated_row_is_a_catalogue_entry(column: str, cell: str) -> None:
    found = record(f"timestamp;{column}", f";{cell}")
    assert (found.stars, found.at, found.plays) == (None, None, None)
