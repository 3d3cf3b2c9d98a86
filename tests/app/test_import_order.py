"""Ratings and play totals are a function of the imports that remain, whatever came and went in between."""

import itertools
import random
from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from recommender.models import FormerRating, FormerTotal, Import, PlayTotal, Rating
from recommender.services import corrections, undoing
from tests.app.uploading import counts, stars, undo, upload
from tests.fixtures import import_table
from tests.importers.data_sets import import_files

HEADER = "musicrec,artist,title,rating,plays,timestamp,source"
DELETED = "deleted since it was first sent"


class Row(NamedTuple):
    kind: str
    title: str
    value: int
    year: int  # 0 if undated
    source: str = "table"

    def format_line(self):
        timestamp = f"{self.year}-01-01T00:00:00Z" if self.year else ""
        values = f"{self.value}," if self.kind == "rating" else f",{self.value}"
        return f"{self.kind},A,{self.title},{values},{timestamp},{self.source}"


def format_table(*rows):
    return "\n".join([HEADER, *(row.format_line() for row in rows)])


def import_rows(user, rows, file_index=0):
    """Return the import. `file_index` keeps files with equal rows distinct."""
    known_ids = list(Import.objects.values_list("pk", flat=True))
    import_table(format_table(*rows).replace(HEADER, f"{HEADER},column_{file_index}"), user)
    return Import.objects.exclude(pk__in=known_ids).first()


def read_state():
    rows = [
        *(("rating", *row) for row in Rating.objects.values_list("song__title", "stars", "rated_at")),
        *(("total", *row) for row in PlayTotal.objects.values_list("song__title", "plays", "last_played_at")),
    ]
    return {(kind, title): (value, time.year if time else 0) for kind, title, value, time in rows}


def compute_expected_state(files):
    """The oracle: the documented rules applied to `files`, which are in the order of their import."""
    state = {}
    for kind, title in {row[:2] for rows in files for row in rows}:
        candidates = [row for rows in files for row in rows if row[:2] == (kind, title)]
        without_likes = [row for row in candidates if (row.source, row.value) != ("spotify-library", 4)]
        candidates = without_likes or candidates
        year = max(row.year for row in candidates)
        values = [row.value for row in candidates if row.year == year]
        state[kind, title] = (values[-1] if kind == "rating" and not year else max(values), year)
    return state


def generate_file(generator):
    rows = []
    for kind, title in generator.sample(list(itertools.product(["rating", "total"], "XYZ")), 4):
        year = generator.choice([0, 2022, 2023, 2024])
        if kind == "rating" and generator.random() < 0.2:
            rows.append(Row(kind, title, 4, year, "spotify-library"))
        else:
            rows.append(Row(kind, title, generator.randint(2, 5), year))
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_the_state_equals_the_oracle_after_every_import_and_undo(owner, seed):
    generator = random.Random(seed)
    files, imports = [generate_file(generator) for _ in range(5)], {}
    for index in generator.choices(range(len(files)), k=16):
        if index not in imports:
            imports[index] = import_rows(owner.user, files[index], index)
        elif generator.random() < 0.25:
            assert import_rows(owner.user, files[index], index) is None
        else:
            undoing.undo(imports.pop(index))
        assert read_state() == compute_expected_state([files[index] for index in imports])
    for origin in imports.values():
        undoing.undo(origin)
    assert not any(model.objects.exists() for model in (Rating, FormerRating, PlayTotal, FormerTotal))


def test_every_import_order_gives_the_same_state(owner):
    files = [
        [Row("rating", "X", 5, 2025), Row("total", "X", 50, 2025), Row("total", "Y", 7, 0)],
        [Row("rating", "X", 4, 2025), Row("total", "X", 40, 2024), Row("total", "Y", 9, 0)],
        [Row("rating", "X", 1, 0), Row("total", "X", 30, 0), Row("total", "Y", 8, 0)],
    ]
    for order in itertools.permutations(range(3)):
        imports = {index: import_rows(owner.user, files[index], index) for index in order}
        for index in range(3):
            assert read_state() == {row[:2]: row[2:4] for row in files[index]} | {
                ("total", "Y"): (9 if index < 2 else 8, 0)
            }
            undoing.undo(imports[index])


@pytest.mark.parametrize("entry_point", ["upload", "command"])
def test_a_file_of_older_ratings_is_no_failure_and_counts_after_an_undo(owner, tmp_path, entry_point):
    newer_job = upload(owner, "artist,title,rating,timestamp\nA,X,5,2025-01-01")
    older_table = "artist,title,rating,timestamp\nA,X,4,2024-01-01"
    if entry_point == "upload":
        upload(owner, older_table)
    else:
        import_files(tmp_path, {"older.csv": older_table.encode()}, "--user", "owner")
    assert [job["state"] for job in owner.read("imports")["results"]] == ["done", "done"]
    undo(owner, newer_job)
    assert stars() == {"X": 4}


def test_an_older_total_is_reported_as_superseded(owner):
    upload(owner, format_table(Row("total", "X", 50, 2025)))
    job = upload(owner, format_table(Row("total", "X", 40, 2024)))
    assert counts(job) == (0, 0, {"a newer play count of the song counts": 1})


@pytest.mark.parametrize("year", [0, 2024], ids=["undated", "dated"])
def test_a_later_export_does_not_restore_a_deleted_rating_but_may_change_it(owner, year):
    rows = [Row("rating", "X", 2, 0), Row("rating", "X", 5, year)]
    upload(owner, format_table(*rows))
    owner.delete(f"/api/v1/ratings/{Rating.objects.get().pk}/")
    assert counts(upload(owner, format_table(*rows, Row("rating", "Y", 3, 0)))) == (1, 0, {DELETED: 2})
    assert stars() == {"Y": 3}
    upload(owner, format_table(Row("rating", "X", 3, year)))
    assert stars() == {"X": 3, "Y": 3}


@pytest.mark.parametrize("action", ["delete", "undo"])
def test_the_listeners_own_export_does_not_restore_a_removed_rating(owner, action):
    rating = owner.rate("X", 5)
    archive = owner.get("/api/v1/me/export/").getvalue()
    upload(owner, archive)
    if action == "delete":
        owner.delete(f"/api/v1/ratings/{rating['id']}/")
    else:
        owner.post(f"/api/v1/ratings/{rating['id']}/undo/", {"rated_at": rating["rated_at"]})
    assert stars() == {}
    upload(owner, archive)
    assert stars() == {}


def test_a_merge_keeps_the_versions_of_both_songs(owner):
    imports = [
        import_rows(owner.user, [Row("rating", title, value, year)])
        for title, value, year in (("X", 5, 2025), ("Y", 4, 2024), ("X", 3, 2023), ("Y", 2, 2022))
    ]
    keep, drop = (rating.song for rating in Rating.objects.order_by("song__title"))
    corrections.merge(keep=keep, drop=drop)
    for origin, value in zip(imports, (5, 4, 3, 2), strict=True):
        assert list(Rating.objects.values_list("stars", "rated_at")) == [
            (value, datetime(2020 + value, 1, 1, tzinfo=UTC))
        ]
        undoing.undo(origin)
