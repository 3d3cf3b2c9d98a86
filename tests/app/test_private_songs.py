"""A song that only private listeners have brought is hidden from other listeners and deleted with them."""

import json
import re
from itertools import product

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client

from recommender.demo import setup
from recommender.engine.query import Algorithm, Mode
from recommender.models import Artist, Song, SongSpelling
from recommender.services import corrections, training
from tests.app.uploading import upload
from tests.fixtures import PASSWORD, import_table
from tests.importers.exports import MBID, unzipped
from tests.outside.helpers import connect
from tests.routes import routes

AT = "2024-03-01T10:00:00Z"
PRIVATE_SONG = {"artist": "Zyxqua", "title": "Wobblegong"}
PRIVATE_TABLE = """artist,title,rating,tags
Zyxqua,Wobblegong,5,rock|vexcore
Shared Band,Quuxotic,5,rock"""
PRIVATE_WORDS = re.compile("zyxqua|wobblegong|quuxotic|vexcore", re.IGNORECASE)
SHARED_TABLE = "artist,title,tags\nShared Band,Opener,rock\nOther Band,Closer,rock"


def set_privacy(api, private=True):
    api.send("me/privacy", {"private": private})


def delete_account(api):
    assert api.post("/api/v1/me/delete/", {"confirm": PASSWORD}).status_code == 204


def search_titles(api, text="wobblegong"):
    return [song["title"] for song in api.read("songs", q=text)["results"]]


def can_see(api, title="Wobblegong"):
    """Return whether `api` finds the song, after asserting that its id agrees and no list leaks it."""
    song_id = Song.objects.get(title=title).pk
    is_found = title in search_titles(api, title)
    assert (api.get(f"/api/v1/songs/{song_id}/").status_code == 200) == is_found
    assert is_found or title not in api.titles(n=100, per_artist=0)
    return is_found


def generate_requests():
    """Yield (method, path, parameters) for every route, with each id and search that could reveal a song."""
    song_ids = list(Song.objects.order_by("pk").values_list("pk", flat=True))
    ids = {"songs": song_ids, "artists": list(Artist.objects.order_by("pk").values_list("pk", flat=True))}
    common_queries = [{}, {"q": "zyx"}, {"artist_id": ids["artists"][-1]}]
    queries = [*common_queries, {"q": "wobbelgong"}, {"q": "shared"}]
    queries += [{name: pk} for name in ("like", "artist") for pk in ids["artists"]]
    queries += [{"songs": pk} for pk in song_ids] + [{"songs": song_ids[-1], "format": "m3u8"}]
    for route in routes():
        if match := re.search(r"(songs|artists)/<int:\w+>", route):
            for pk, method in product(ids[match[1]], ("get", "post")):
                yield method, route.replace(match[0], f"{match[1]}/{pk}"), {}
        elif "<" not in route and not re.match(r"/(admin|account|api/docs|api/schema)/", route):
            is_catalogue_route = re.search("search|songs|artists|outlets|download", route)
            yield from (
                ("get", route, query) for query in (queries if is_catalogue_route else common_queries)
            )
    for mode, algorithm in product(Mode, Algorithm):
        yield "get", "/api/v1/recommendations/", {"mode": mode, "algorithm": algorithm, "per_artist": 0}
    for pk in song_ids:
        yield "get", "/api/v1/recommendations/", {"like": pk}
        yield "json", "/api/v1/predictions/", {"songs": [{"song": pk}]}
        yield "json", "/api/v1/blocks/", {"song": pk}
        yield "json", "/api/v1/ratings/", {"song": pk, "stars": 3}
        yield "post", "/start/answer/", {"song": pk, "stars": 3}
    yield from (("json", "/api/v1/blocks/", {"artist": pk}) for pk in ids["artists"])


def find_revealing_paths(api):
    """Return the paths, with ids as N, whose response to `api`'s user names a private song or artist."""
    client, paths = Client(headers={"Authorization": api._credentials["HTTP_AUTHORIZATION"]}), set()
    client.force_login(api.user)
    for method, path, parameters in list(generate_requests()):
        with transaction.atomic():
            if method == "json":
                response = client.post(path, json.dumps(parameters), "application/json")
            else:
                response = getattr(client, method)(path, parameters)
            text = "".join(unzipped(response).values()) if response.streaming else response.text
            transaction.set_rollback(True)
        if PRIVATE_WORDS.search(text + str(response.headers)):
            paths.add(re.sub(r"/\d+/", "/N/", path))
    return paths


@pytest.fixture
def _two_listeners(owner, outsider):
    import_table(SHARED_TABLE)
    upload(owner, PRIVATE_TABLE)
    for api in (owner, outsider):
        api.send("ratings", {"artist": "Shared Band", "title": "Opener", "stars": 5})


@pytest.mark.usefixtures("_two_listeners")
@pytest.mark.parametrize("is_trained", [False, True])
def test_no_route_reveals_a_song_once_its_only_listener_is_private(owner, outsider, is_trained):
    if is_trained:
        training.train()
    expected_paths = {
        "/",
        "/search/",
        "/search/rows/",
        "/start/",
        "/start/artists/",
        "/songs/N/",
        "/artists/N/",
    }
    expected_paths |= {
        f"/api/v1/{path}/"
        for path in ("recommendations", "songs", "songs/N", "artists", "artists/N/songs", "start/artists")
    }
    assert find_revealing_paths(outsider) >= expected_paths

    set_privacy(owner)

    assert find_revealing_paths(outsider) == set()
    assert can_see(owner)
    assert can_see(outsider, "Closer")


@pytest.mark.usefixtures("_two_listeners")
def test_no_route_reveals_a_song_that_was_trained_on_as_private(owner, outsider):
    set_privacy(owner)
    set_privacy(outsider)
    training.train()
    owner.send("listens", {"artist": "Zyxqua", "title": "Newer than training", "listened_at": AT})
    assert find_revealing_paths(outsider) == set()
    assert can_see(owner)

    set_privacy(owner, private=False)

    assert can_see(outsider)


def scrobble(api, listen_type="single", query="", **metadata):
    track = {"artist_name": "Zyxqua", "track_name": "Wobblegong"} | metadata
    body = {"listen_type": listen_type, "payload": [{"listened_at": 1_700_000_000, "track_metadata": track}]}
    assert api.post(f"/1/submit-listens{query}", body).status_code == 200


def correct_listen(api):
    api.listen("Mistake", AT)
    assert api.patch(f"/api/v1/listens/{api.user.listen_set.get().pk}/", PRIVATE_SONG).status_code == 200


def undo_import(api):
    import_id = upload(api, "artist,title,rating\nZyxqua,Wobblegong,4")["id"]
    assert api.delete(f"/api/v1/imports/{import_id}/").status_code < 300


WAYS_TO_NAME_A_SONG = {
    "rating": lambda api: api.send("ratings", PRIVATE_SONG | {"stars": 4}),
    "dated rating": lambda api: api.send("ratings", [PRIVATE_SONG | {"stars": 4, "rated_at": AT}]),
    "listen": lambda api: api.send("listens", PRIVATE_SONG | {"listened_at": AT}),
    "add": lambda api: api.send("songs", PRIVATE_SONG),
    "scrobble": scrobble,
    "playing now": lambda api: scrobble(api, "playing_now", "?return_msid=true"),
    "correction": correct_listen,
    "song table": lambda api: upload(api, "artist,title,tags\nZyxqua,Wobblegong,vexcore"),
    "undone import": undo_import,
    "admin's table": lambda api: import_table(
        f"user,artist,title,plays\n{api.user.username},Zyxqua,Wobblegong,2"
    ),
}


def find_tables_with_private_words():
    return {
        model.__name__
        for model in apps.get_models()
        for row in model._base_manager.values_list()
        for value in row
        if PRIVATE_WORDS.search(str(bytes(value) if isinstance(value, memoryview) else value))
    }


@pytest.mark.parametrize("way", WAYS_TO_NAME_A_SONG)
def test_song_is_visible_to_whoever_names_it_and_is_deleted_with_the_last_of_them(listener, way):
    first, second, outsider = listener("first"), listener("second"), listener("outsider")
    set_privacy(first)
    set_privacy(second)
    WAYS_TO_NAME_A_SONG[way](first)
    assert [can_see(api) for api in (first, second, outsider)] == [True, False, False]

    WAYS_TO_NAME_A_SONG[way](second)
    delete_account(first)
    assert [can_see(api) for api in (second, outsider)] == [True, False]
    assert find_tables_with_private_words() >= {"Song", "Artist", "SearchSegment"}

    delete_account(second)
    assert find_tables_with_private_words() == set()


@pytest.fixture
def private_song(owner):
    set_privacy(owner)
    scrobble(owner, additional_info={"recording_mbid": MBID})
    return Song.objects.get()


def test_responses_do_not_reveal_that_a_hidden_song_exists(private_song, outsider):
    (prediction,) = outsider.send("predictions", {"songs": [PRIVATE_SONG]})["results"]
    assert prediction["song"]["id"] is None
    recordings = {"recording_mbid": MBID}, {"recording_msid": f"{private_song.pk:032x}"}
    responses = [outsider.post("/1/feedback/recording-feedback", each | {"score": 1}) for each in recordings]
    assert [response.status_code for response in responses] == [200, 404]  # as for unknown ids
    (feedback,) = outsider.get("/1/feedback/user/outsider/get-feedback").json()["feedback"]
    assert (feedback["recording_msid"], feedback["track_metadata"]) == (None, None)
    assert [outsider.post("/api/v1/songs/", PRIVATE_SONG).status_code for _ in range(2)] == [201, 200]


def test_song_named_by_a_public_listener_is_visible_until_they_leave(private_song, outsider, listener):
    public = listener("public")
    assert not can_see(outsider)
    scrobble(public)
    assert can_see(outsider)
    delete_account(public)
    assert not can_see(outsider)


def test_song_of_a_deleted_public_listener_stays(owner, outsider):
    scrobble(owner)
    delete_account(owner)
    assert can_see(outsider)


@pytest.mark.parametrize("is_rater_private", [False, True])
def test_song_rated_by_id_stays_visible_to_its_rater(owner, outsider, listener, is_rater_private):
    rater = listener("rater")
    set_privacy(rater, is_rater_private)
    rater.send("ratings", {"song": owner.send("songs", PRIVATE_SONG)["id"], "stars": 4})
    for action in (set_privacy, delete_account):
        action(owner)
        assert (can_see(rater), can_see(outsider)) == (True, not is_rater_private)


def test_song_leaves_other_listeners_mixes_and_blocks_at_once(owner, outsider):
    song_id = owner.send("songs", PRIVATE_SONG)["id"]
    mix_id = outsider.send("mixes", {"name": "Mix", "playable": False})["id"]
    outsider.send("blocks", {"song": song_id, "for_now": True})

    def find_mentions():
        return [
            bool(PRIVATE_WORDS.search(str(outsider.read(path)))) for path in (f"mixes/{mix_id}", "blocks")
        ]

    assert find_mentions() == [True, True]
    set_privacy(owner)
    assert find_mentions() == [False, False]


def test_songs_of_the_starter_catalogue_and_song_tables_stay_visible(private_song, owner, outsider):
    owner.send("ratings", {"artist": "Michael Jackson", "title": "Thriller", "stars": 5})
    assert search_titles(outsider, "thriller") == search_titles(outsider) == []
    setup.add_starter_catalogue()
    import_table("artist,title\nZyxqua,Wobblegong")
    owner.send("ratings", {"artist": "Michael Jackson", "title": "Billie Jean", "stars": 5})
    titles = ("Thriller", "Billie Jean", "Wobblegong")
    assert all(title in search_titles(outsider, title) for title in titles)
    delete_account(owner)
    assert all(title in search_titles(outsider, title) for title in titles)


@pytest.mark.parametrize("is_hidden_song_kept", [False, True])
def test_merged_song_is_visible_to_everyone_who_saw_either(
    private_song, owner, outsider, is_hidden_song_kept
):
    import_table("artist,title\nShared Band,Opener")
    assert not can_see(outsider)
    drop, keep = sorted(Song.objects.all(), key=lambda song: (song == private_song) == is_hidden_song_kept)
    corrections.merge(keep=keep, drop=drop)
    assert can_see(outsider, keep.title)


def test_artist_that_only_a_private_listener_blocked_is_hidden_and_deleted(owner, outsider):
    set_privacy(owner)
    artist = Artist.objects.create(name="Zyxqua", key="key")
    owner.user.block_set.create(artist=artist)
    assert [api.get(f"/api/v1/artists/{artist.pk}/").status_code for api in (owner, outsider)] == [200, 404]
    delete_account(owner)
    assert not Artist.objects.exists()


def test_data_page_says_that_friends_are_told_the_name(owner, client):
    client.force_login(owner.user)
    text = client.get("/data/").text
    assert "may be told by name" in text
    assert "never told your name" not in text


def test_library_of_a_private_listener_is_visible_only_to_those_who_sync_it(subsonic, owner, outsider):
    subsonic.add("Wobblegong")
    set_privacy(owner)
    connect(owner, "subsonic")
    assert (can_see(owner), can_see(outsider)) == (True, False)
    connect(outsider, "subsonic")
    delete_account(owner)
    assert can_see(outsider)


def test_each_listener_in_a_table_of_many_keeps_their_songs(listener, outsider):
    first, second, third = listener("first"), listener("second"), listener("third")
    set_privacy(second)
    import_table(
        "user,artist,title,plays\n"
        + "\n".join(f"{name},Zyxqua,Wobblegong,1" for name in ("second", "first", "third"))
    )
    assert can_see(outsider)
    set_privacy(first)
    set_privacy(third)
    assert [can_see(api) for api in (first, second, third, outsider)] == [True, True, True, False]


def test_deleting_a_song_scans_no_table_once_per_row():
    """The database checks each foreign key to a deleted row, so each needs an index or no constraint."""
    for relation in (*Song._meta.related_objects, *SongSpelling._meta.related_objects):
        field, options = relation.field, relation.related_model._meta
        first_columns = {
            rule.fields[0] for rule in (*options.indexes, *options.constraints) if getattr(rule, "fields", ())
        }
        assert field.db_index or field.name in first_columns or not field.db_constraint, field
