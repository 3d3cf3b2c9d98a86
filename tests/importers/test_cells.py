import io

import pytest

from recommender.importers.formats import open_source
from recommender.importers.records import Features, Spelling

from .helpers import names, one_song, record, records, refusal, rejected

MBID = "0b1f5e6a-7c3d-4e2f-9a8b-1c2d3e4f5a6b"


def test_columns_are_found_by_synonym_in_any_case() -> None:
    [found] = records(" Song ,ARTIST_NAME,Stars,Play Count,BPM,Genre\nSOS,Abba,4,7,125,pop\n")
    assert (found.spelling, found.stars, found.plays) == (Spelling("Abba", "SOS"), 4, 7)
    assert found.features == Features(tempo=125, tags=("pop",))


def test_an_exact_name_beats_a_synonym_and_the_rest_is_reported() -> None:
    with open_source(io.BytesIO(b"track,artist,title,,Notes\n3,Abba,SOS,,good\n")) as source:
        assert (source.format, source.ignored_columns) == ("table", ("track", "Notes"))
        assert next(source.records)[1] == Spelling("Abba", "SOS")


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("artist,title,rating,Rating", "'rating' twice"),
        ("artist,track,name", "both 'track' and 'name'"),
        ("artist,rating", "no title column"),
    ],
)
def test_a_faulty_header_is_explained(header: str, cause: str) -> None:
    assert cause in refusal(header)


@pytest.mark.parametrize("name", ["NA", "None", "null", "311", "007", "1.50", "=1+1", "Вниз", "!!!", "title"])
def test_names_stay_text(name: str) -> None:
    assert names(f"artist,title\n{name},{name}\n") == [(name, name)]


def test_control_characters_are_removed() -> None:
    [found] = records("user,artist,title,tags\na\0nn,Ab\x07ba,\x1b[32mS\tOS\x1b[0m,p\0op\n")
    assert (found.user, found.spelling) == ("ann", Spelling("Abba", "S OS"))
    assert found.features == Features(tags=("pop",))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (",SOS,,", "no artist"),
        ("Abba,\0,,", "no title"),
        (f"Abba,{'x' * 501},,", "title too long"),
        (f"Abba,SOS,{'x' * 501},", "album too long"),
        (f"Abba,SOS,,{'x' * 151}", "user too long"),
        ("Tyler, the Creator,Yonkers,Goblin,ann", "too many cells"),
    ],
    ids=lambda value: value[:16],
)
def test_a_row_without_usable_names_is_rejected(row: str, reason: str) -> None:
    assert rejected(f"artist,title,album,user\n{row}\n")[:2] == (2, reason)


@pytest.mark.parametrize(("text", "stars"), [("", None), ("0", None), ("4.0", 4), ("4,0", 4), (" ５ ", 5)])
def test_ratings_are_whole_stars(text: str, stars: int | None) -> None:
    assert record("rating", text).stars == stars


@pytest.mark.parametrize(
    ("field", "text", "allowed"),
    [
        *[("rating", text, "1 to 5") for text in ("6", "-1", "3.5", "good", "nan", "1e999")],
        *[("plays", text, "whole number") for text in ("-1", "2.5", "many", "99999999999")],
        ("mood", "grumpy", "happy, calm"),
        ("time", "25:10", "morning"),
        ("time", "18.30", "morning"),
        ("month", "13", "jan, feb"),
    ],
)
def test_a_rejection_names_the_field_the_value_and_what_is_allowed(
    field: str, text: str, allowed: str
) -> None:
    detail = rejected(one_song(field, text)).detail
    assert f"{field} {text!r}" in detail
    assert allowed in detail


@pytest.mark.parametrize(
    ("text", "plays"), [("0", None), ("12.0", 12), ("1 234", 1234), ("1.234.567", 1234567)]
)
def test_plays_are_counted(text: str, plays: int | None) -> None:
    assert record("plays", text).plays == plays


def test_a_comma_sets_off_thousands_of_plays_in_a_comma_separated_file() -> None:
    assert records('artist,title,plays\nAbba,SOS,"1,234"\n')[0].plays == 1234


@pytest.mark.parametrize("text", ["1.234", "1,234"])
def test_doubtful_plays_stop_the_file(text: str) -> None:
    message = refusal(one_song("plays", "3") + f"Cher;Believe;{text}\n")
    assert f"Row 3: plays {text!r}" in message
    assert "such as 1234" in message


def test_context_takes_the_schemas_spelling() -> None:
    found = record("month;day;time;mood;weather", "November;Monday; Evening;CALM;")
    assert found.context == {"month": "nov", "day": "weekday", "time": "evening", "mood": "calm"}
    assert record("month;day", "9;Sun.").context == {"month": "sep", "day": "weekend"}


@pytest.mark.parametrize(
    ("field", "text", "features"),
    [
        ("year", "1975.0", Features(year=1975)),
        ("year", "21.04.1975", Features(year=1975)),
        ("duration", "3:22", Features(duration=202)),
        ("duration", "1:02:03", Features(duration=3723)),
        ("duration", "202,5", Features(duration=202.5)),
        ("duration", "1,253.25", Features(duration=1253.25)),
        ("tempo", "124.059", Features(tempo=124.059)),
        ("loudness", "−9,5 dB", Features(loudness=-9.5)),
        ("loudness", "0", Features(loudness=0)),
        ("tags", f"pop| art pop ||pop|{'x' * 81}", Features(tags=("pop", "art pop"))),
    ],
)
def test_features_are_read(field: str, text: str, features: Features) -> None:
    assert record(field, text).features == features


@pytest.mark.parametrize("cells", ["0;0;0;", "n/a;long;nan;inf", "75;-3;1e999;#N/A"])
def test_an_unknown_feature_does_not_cost_the_rating(cells: str) -> None:
    found = record("rating;year;duration;tempo;loudness", f"5;{cells}")
    assert (found.stars, found.features) == (5, None)


@pytest.mark.parametrize(("text", "mbid"), [(MBID.upper(), MBID), ("0b1f5e6a", "")])
def test_only_a_well_formed_mbid_is_kept(text: str, mbid: str) -> None:
    assert record("mbid", text).spelling.mbid == mbid
