"""The Million Song Dataset, and tags from any source."""

from itertools import permutations

import numpy as np
import pytest
from django.core.management import CommandError

from recommender.models import ArtistTag, MsdId, PlayTotal, Similars, Song, SongTag, Tag, Timbre
from recommender.selectors.dataset import fingerprint
from recommender.services import bundles, corrections, taste_profile
from tests.fixtures import import_table
from tests.importers import data_sets as made
from tests.importers.data_sets import SONG_1, SONG_2, TRACK_1, TRACK_2, import_data, import_files, track_json
from tests.importers.helpers import saved, workbook

pytestmark = pytest.mark.django_db

TAGS = [["Hip-Hop", "100"], ["seen live", "90"], ["ada", "80"], ["hiphop", "60"], ["Jazz", "25"], ["x", "0"]]
MSD = {"a": made.TRIPLETS, "b": track_json(title="One!", tags=TAGS), "c": made.TRACK_LIST}


def weights(model):
    return dict(model.objects.values_list("tag__name", "weight"))


def totals():
    return sorted(PlayTotal.objects.values_list("song__artist__name", "plays"))


def test_an_hdf5_file_gives_features_artist_terms_and_timbre(tmp_path):
    assert import_files(tmp_path, {"x": made.hdf5()})["stored"] == 1
    fields = ("credit", "title", "album", "year", "duration", "tempo", "loudness")
    assert Song.objects.values_list(*fields).get() == ("Ada", "One", "LP", 1999, 200.5, 120.5, -7.5)
    assert weights(ArtistTag) == {"r&b": 1, "soul": 0.5}
    assert np.array_equal(Timbre.objects.get(track=TRACK_1).frames, made.FRAMES)


def test_a_year_of_0_and_a_tempo_that_is_no_number_are_unknown(tmp_path):
    import_files(tmp_path, {"x": made.hdf5(year=0, tempo=np.nan)})
    assert Song.objects.values_list("year", "tempo").get() == (None, None)


def test_the_track_database_gives_songs_and_both_ids(tmp_path):
    assert import_files(tmp_path, {"x": made.database()})["skipped"] == {"no title": 1}
    assert Song.objects.values_list("album", "year", "duration").get() == ("LP", None, 200.5)
    assert set(MsdId.objects.values_list("pk", flat=True)) == {TRACK_1, SONG_1}


@pytest.mark.parametrize("order", list(permutations(MSD)), ids="".join)
def test_files_may_come_in_any_order_and_a_second_run_stores_nothing(tmp_path, order):
    files = {name: MSD[name] for name in order}
    assert import_files(tmp_path, files) == {"read": 6, "stored": 6, "duplicates": 0, "skipped": {}}
    assert totals() == [("Ada", 3), ("Bö", 1), ("Bö", 7)]
    assert weights(SongTag) == {"hip hop": 1, "jazz": 0.25}
    before = fingerprint()
    assert import_files(tmp_path, files) == {"read": 6, "stored": 0, "duplicates": 6, "skipped": {}}
    assert fingerprint() == before


@pytest.mark.parametrize("pack", [None, made.zipped, made.tarred])
def test_strays_are_passed_over_and_a_damaged_member_costs_no_other(tmp_path, pack):
    files = MSD | {
        "README": "Read me.\n",
        "other.json": '{"title": "A schema"}',
        "terms.db": made.database("terms"),
        "cut.json": track_json()[:-9],
        "cut.h5": made.hdf5()[:900],
        "sheet": saved(workbook(Songs=[["artist", "title"], ["Abba", "SOS"]])),
    }
    made.written(tmp_path / "set", {"packed": pack(files)} if pack else files)
    counts, told = import_data(tmp_path / "set")
    assert counts == {"read": 9, "stored": 7, "duplicates": 0, "skipped": {"unreadable file": 2}}
    [strays] = [line for line in told.splitlines() if "passed over" in line]
    assert all(name in strays for name in ("README", "other.json", "terms.db"))
    assert "cut.json: It is damaged" in told
    assert len(totals()) == 3


@pytest.mark.parametrize(
    ("content", "told"),
    [(made.zipped({"README": "Hello"}), "holds no table"), (made.zipped(MSD)[:-30], "cut short")],
    ids=["strays", "cut"],
)
def test_an_archive_with_nothing_to_read_is_an_error(tmp_path, content, told):
    with pytest.raises(CommandError, match=told):
        import_files(tmp_path, {"x": content})


def test_an_archive_that_is_cut_short_is_an_error_and_what_it_held_is_stored(tmp_path):
    with pytest.raises(CommandError, match="cut short"):
        import_files(tmp_path, {"x": made.tarred({"a": made.TRACK_LIST, "b": made.TRIPLETS})[:1100]})
    assert Song.objects.count() == 2


@pytest.mark.parametrize("batch", [1, 100])
def test_one_track_under_two_names_is_one_song(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(bundles, "TRACK_BATCH", batch)
    import_files(tmp_path, {"x": made.zipped({"a": made.hdf5(), "b": track_json(title="Uno", tags=TAGS)})})
    assert Song.objects.get().tag_names == ["hip hop", "jazz"]


def test_triplets_of_unknown_songs_say_what_to_import_and_are_picked_up_afterwards(tmp_path):
    with pytest.raises(CommandError, match=r"unique_tracks\.txt"):
        import_files(tmp_path, {"x": made.TRIPLETS})
    import_table(f"msd_track_id,msd_song_id,artist,title\n{TRACK_1},{SONG_1},Ada,One")
    assert import_files(tmp_path, {"x": made.TRIPLETS})["skipped"] == {"unknown song": 2}
    import_files(tmp_path, {"x": made.TRACK_LIST})
    assert import_files(tmp_path, {"x": made.TRIPLETS})["stored"] == 2


def test_plays_of_two_ids_of_one_song_add_up(tmp_path, monkeypatch):
    monkeypatch.setattr(taste_profile, "BATCH", 1)
    import_table(f"msd_song_id,artist,title\n{SONG_1},Ada,One\n{SONG_2},Ada,One (Remastered)")
    import_files(tmp_path, {"x": made.TRIPLETS})
    assert totals() == [("Ada", 4), ("Ada", 7)]


def test_a_bad_line_costs_only_itself(tmp_path):
    lines = f"\ufeff{made.TRACK_LIST}garbage\n".replace("\n", "\r\n")
    assert import_files(tmp_path, {"x": lines})["skipped"] == {"bad line": 1}
    assert [str(song) for song in Song.objects.order_by("credit")] == ["Ada – One", "Bö – Two"]


def test_a_line_in_another_encoding_is_reported_and_not_stored_garbled(tmp_path):
    assert import_files(tmp_path, {"x": made.TRACK_LIST.encode("cp1252")})["skipped"] == {"bad line": 1}
    assert [str(song) for song in Song.objects.all()] == ["Ada – One"]


def test_a_similar_track_is_found_once_it_is_imported(tmp_path):
    import_files(tmp_path, {"x": track_json(similars=[[TRACK_2, 0.75]])})
    import_files(tmp_path, {"x": made.TRACK_LIST})
    [(track, score)] = Similars.objects.get().scores.items()
    assert (MsdId.objects.get(pk=track).song.title, score) == ("Two", 0.75)


def test_a_song_keeps_its_strongest_dozen_tags_whatever_the_order(tmp_path):
    files = {
        name: track_json(tags=[[f"style {weight}", str(weight)] for weight in range(start, 21, 2)])
        for name, start in (("odd", 1), ("even", 2))
    }
    import_files(tmp_path, files)
    assert Song.objects.get().tag_names == [f"style {weight}" for weight in range(20, 8, -1)]
    assert import_files(tmp_path, files)["stored"] == 0


def test_a_plain_tables_tags_are_normalised_too():
    import_table("artist,title,tags\nAda,One,Synth-Pop|favorites|ADA|RnB\nAda,Two,synthpop|R&B")
    assert sorted(Tag.objects.values_list("name", flat=True)) == ["r&b", "synth pop"]
    assert SongTag.objects.count() == 4


@pytest.mark.parametrize("files", [{"x": track_json(tags=TAGS)}, {name: made.HETREC[name] for name in "245"}])
def test_new_tags_call_for_training(tmp_path, files):
    import_files(tmp_path, {"x": made.TRACK_LIST})
    before = fingerprint()
    import_files(tmp_path, files)
    assert fingerprint() != before


def test_merging_carries_over_ids_weights_timbre_and_similars(tmp_path):
    described = track_json(tags=TAGS, similars=[[TRACK_2, 1]])
    import_files(tmp_path, {"a": made.hdf5(), "b": described, "c": made.TRACK_LIST})
    keep = Song.objects.get(title="Two")
    corrections.merge(keep=keep, drop=Song.objects.get(title="One"))
    assert Timbre.objects.get().track.song == Similars.objects.get().track.song == keep
    assert weights(SongTag)["jazz"] == 0.25
    import_files(tmp_path, {"x": made.TRIPLETS})
    assert totals() == [("Bö", 4), ("Bö", 7)]


def test_the_real_hdf5_files_are_read(public_data):
    assert import_data(public_data / "msd" / "h5")[0]["stored"] == 4
    timbre = Timbre.objects.get(track="TRBDAXF128F92F6565")
    assert timbre.frames.shape == (255, 12)
    assert timbre.track.song.artist.artisttag_set.count() == 12


@pytest.mark.slow
def test_the_real_sample_imports_once_as_one_folder(public_data):
    first, told = import_data(public_data / "msd")
    triplets = len((public_data / "msd" / "triplets.txt").read_text().splitlines())
    assert first["read"] == 4 + 9_330 + 10_000 + triplets
    assert first["skipped"] == {"unknown song": triplets - 121, "no title": 1}
    assert PlayTotal.objects.count() == 121
    assert "passed over: LICENSE" in told
    assert import_data(public_data / "msd")[0]["stored"] == 0
