import re
import shutil

import pytest

from recommender.knowledge.checks import check_directory
from recommender.knowledge.parser import DATA_DIRECTORY

README_EXAMPLE = re.findall(r"```text\n(.*?)```", (DATA_DIRECTORY.parent / "README.md").read_text(), re.S)[0]
ARTIST_LINE = "@ The Cure | GB | en | 1978- | post-punk, dark | 65 50 78"


@pytest.fixture
def check_text(tmp_path):
    shutil.copy(DATA_DIRECTORY / "tags.txt", tmp_path)
    (tmp_path / "artists").mkdir()

    def check(text):
        (tmp_path / "artists" / "scene.txt").write_text(text)
        return check_directory(tmp_path)

    return check


def test_shipped_files_have_no_errors():
    artists, errors = check_directory()
    assert errors == []
    assert len(artists) >= 10_000
    assert sum(len(artist.songs) for artist in artists) >= 60_000


def test_readme_example_is_parsed_field_by_field(check_text):
    (artist,), errors = check_text(README_EXAMPLE)
    assert errors == []
    assert (artist.name, artist.aliases, artist.country, artist.languages) == ("Кино", ["Kino"], "RU", ["ru"])
    assert (artist.first_year, artist.last_year) == (1981, 1990)
    assert (artist.energy, artist.valence, artist.popularity) == (60, 45, 58)
    assert (artist.tags[0], artist.similar_artists[-1]) == ("russian rock", "Молчат Дома")
    assert artist.songs[0] == ("scene.txt:4", "Группа крови", 1988, None, [])
    assert artist.songs[2] == ("scene.txt:6", "Спокойная ночь", 1988, 35, ["ballad", "dark"])


@pytest.mark.parametrize(
    ("lines", "expected_error"),
    [
        (["1989 Lovesong"], "scene.txt:1: expected '@ name"),
        ([ARTIST_LINE.replace("65", "165")], "scene.txt:1: expected '@ name"),
        ([ARTIST_LINE, "Lovesong"], "scene.txt:2: expected 'year title"),
        ([ARTIST_LINE, "1989 Lovesong | 60 | gloomy"], "scene.txt:2: tag 'gloomy' is not in tags.txt"),
        ([ARTIST_LINE.replace("post-punk, ", "")], "scene.txt:1: 'The Cure' has no genre"),
        ([ARTIST_LINE.replace("1978-", "1978-1970")], "scene.txt:1: last year 1970"),
        ([ARTIST_LINE, "~ The Cure"], "scene.txt:1: 'The Cure' is listed as similar"),
        ([ARTIST_LINE, "~ " + "; ".join("abcdefghijk")], "scene.txt:1: 11 similar artists"),
        ([ARTIST_LINE, "1989 Lovesong", "? Love Song"], "scene.txt:3: 'Love Song' duplicates"),
        ([ARTIST_LINE, ARTIST_LINE.replace("The Cure", "cure")], "scene.txt:2: 'cure' is also a name"),
    ],
)
def test_each_error_names_its_line(check_text, lines, expected_error):
    (error,) = check_text("\n".join(lines)).errors
    assert error.startswith(expected_error)
