import html
import importlib
import random
import re
from contextlib import suppress

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from recommender.importers.records import Spelling
from recommender.models import Artist, Rating, Song
from recommender.models.catalogue import SearchSegment
from recommender.selectors import search
from recommender.services import catalogue, corrections, training
from tests.fixtures import import_table

pytestmark = pytest.mark.django_db

SONGS = """Röyksopp feat. Robyn|Monument
AC/DC|Back in Black
Pearl Jam|Black
Beyoncé feat. Jay-Z|Crazy in Love
Sigur Rós|Hoppípolla
The Beatles|Blackbird
Simon & Garfunkel|The Boxer
Guns N' Roses|Don't Cry
Кино|Вниз
宇多田ヒカル|花束を君に
방탄소년단|봄날
!!!|Heart of Hearts
Mary Poppins|Supercalifragilisticexpialidocious"""


def add(lines):
    catalogue.resolve([Spelling(*line.split("|")) for line in lines])


def titles(text, listener=None):
    return [song.title for song in search.Search(text, listener).songs()[:]]


def names(text, listener=None):
    return [artist.name for artist in search.artists(text, 10, listener)]


@pytest.fixture
def songs():
    add(SONGS.splitlines())


@pytest.fixture
def pages(client, owner):
    client.force_login(owner.user)
    return client


@pytest.mark.parametrize(
    ("title", "texts"),
    [
        ("Monument", ["royks", "RÖYKSOPP", "robyn monu", "Ro\u0308yksopp"]),
        ("Back in Black", ["acdc", "ac dc", "AC/DC", "black acdc", "backinblack"]),
        ("Black", ["bla pearl", "pearljam"]),
        ("Crazy in Love", ["beyonce", "jayz", "jay z", "love crazy"]),
        ("Hoppípolla", ["sigur ros", "sigurros hopp"]),
        ("Blackbird", ["beatles", "the beatles", "black bird"]),
        ("The Boxer", ["simon and garf", "simon & garfunkel"]),
        ("Don't Cry", ["dont", "don’t cry"]),
        ("Вниз", ["Вниз", "кин вн"]),
        ("花束を君に", ["ヒカル", "多田", "君", "ﾋｶﾙ 花束"]),
        ("봄날", ["소년"]),
        ("Heart of Hearts", ["!!!", "!"]),
        ("Supercalifragilisticexpialidocious", ["supercalifragilisticexpiali"]),
    ],
)
def test_case_accents_spaces_and_half_typed_words_are_forgiven(songs, title, texts):
    assert {text: titles(text) for text in texts} == {text: [title] for text in texts}


def test_the_syntax_of_query_languages_is_plain_text(songs, pages):
    for text in ["%", "_", "'", '"', "\0", "*", "\\", "\ud800", "black OR boxer", "NOT black", "b%k", "\x01"]:
        assert titles(text) == names(text) == list(search.narrow(Song.objects.all(), text, "")) == [], text
    assert titles('"pearl" -black:* \0') == ["Black"]
    for text in ["\0", "%", "a " * 5_000]:
        assert pages.get("/search/", {"q": text, "page": text}).status_code == 200


def test_one_slip_is_forgiven_only_when_nothing_matches(songs):
    for text in ["beatels", "beetles", "batles", "beattles", "blackbird beatels"]:
        assert (titles(text), names(text)[:1]) == (["Blackbird"], [] if " " in text else ["The Beatles"])
    assert titles("внис") == ["Вниз"]
    assert titles("beetels") == list(search.narrow(Song.objects.all(), "beatels", "")) == []
    add(["Beetles|Crawl"])
    assert titles("beetles") == ["Crawl"]


def test_exact_names_come_first_then_ones_own_then_the_well_known(owner, outsider):
    plays = [f"fan{n},Famous,Rain on Me,5" for n in range(4)] + ["owner,Mine,Rain Dance,1"]
    add(
        [
            "Obscure|Rain Song",
            "Obscure|Purple Rainbow",
            "Nobody|Rain - 2009 Remaster",
            "Rain Man|Obscure Rain",
        ]
    )
    import_table("\n".join(["user,artist,title,plays", *plays]))
    training.train()
    assert titles("rain", outsider.user)[:2] == ["Rain - 2009 Remaster", "Rain on Me"]
    assert titles("rain", owner.user)[:3] == ["Rain - 2009 Remaster", "Rain Dance", "Rain on Me"]
    assert titles("rain")[-1] == "Purple Rainbow"
    assert (names("", outsider.user)[0], names("", owner.user)[0]) == ("Famous", "Mine")
    add(["Tribute|Famous Rain on Me"])
    assert titles("rain on me famous") == titles("famous rain on me") == ["Rain on Me", "Famous Rain on Me"]


def test_private_listening_orders_only_the_listeners_own_results(listener, outsider):
    hidden = listener("hidden", keeps_listening_private=True)
    add(["One|Rain Song", "Two|Rain in Secret"])
    import_table("artist,title,plays\nTwo,Rain in Secret,9", hidden.user)
    training.train()
    assert titles("rain", hidden.user) == ["Rain in Secret", "Rain Song"]
    assert titles("rain", outsider.user) == ["Rain Song", "Rain in Secret"]


def test_no_order_tells_what_fewer_than_three_others_play(owner):
    def orders():
        listed = owner.read(f"artists/{Artist.objects.get(name='Band').pk}/songs")["results"]
        return titles("rain", owner.user), names("", owner.user), listed

    add(["Band|Rain One", "Band|Rain Two", "Band|Rain Six", "Other|Sun"])
    before = orders()
    for name in ("ann", "bob", "cy"):
        assert orders() == before
        import_table(f"user,artist,title,plays\n{name},Band,{before[0][-1]},5\n{name},Other,Sun,5")
        training.train()
    assert orders()[0][0] == before[0][-1]


def test_artists_are_found_by_their_own_name_while_they_have_songs(songs):
    add(["Pearl|Robyn", "Black Pearls|One"])
    assert names("pearl") == ["Pearl", "Pearl Jam", "Black Pearls"]
    assert names("robyn") == []
    artist = Artist.objects.get(name="Pearl")
    artist.name = "Opal"
    corrections.rename_artist(artist)
    corrections.merge_artists(keep=artist, drop=Artist.objects.get(name="Black Pearls"))
    assert (names("pearl"), names("opal"), titles("opal")) == (["Pearl Jam"], ["Opal"], ["One", "Robyn"])


@pytest.mark.parametrize("listed", [0, 100])
def test_any_rows_can_be_narrowed_by_their_songs(owner, outsider, monkeypatch, listed):
    monkeypatch.setattr(search, "LISTED_IDS", listed)
    for title in ["Blue", "Red", "Blues", *(f"Green {n}" for n in range(9))]:
        owner.rate(title, 3)
    outsider.rate("Blue Moon", 3)
    own = Rating.objects.filter(user=owner.user).order_by("-song")
    assert [rating.song.title for rating in search.narrow(own, "blu")] == ["Blues", "Blue"]
    assert [search.narrow(own, text).count() for text in ("red", "moon", " ")] == [1, 0, 12]


WORDS = {
    "love": "love",
    "Lové": "love",
    "lover": "lover",
    "low": "low",
    "Øl": "ol",
    "old": "old",
    "Дом": "дом",
}


def expected(text):
    """By reading every song: the ids of those named exactly so, and of all that match."""
    typed, exact, found = text.split(), set(), set()
    for song in Song.objects.select_related("artist"):
        artist, title = ([WORDS[word] for word in name.split()] for name in (song.artist.name, song.title))
        if "".join(typed) in ("".join(artist), "".join(title)) or typed in (artist + title, title + artist):
            exact.add(song.pk)
        if all(any(word.startswith(start) for word in ["".join(artist), *artist, *title]) for start in typed):
            found.add(song.pk)
    return exact, found | exact


@pytest.mark.parametrize("seed", range(2))
def test_the_index_agrees_with_reading_every_song_through_any_changes(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(search, "LISTED_IDS", 10)

    def name():
        return " ".join(chance.choices(list(WORDS), k=chance.randint(1, 3)))

    for _ in range(40):
        add([f"{name()}|{name()}" for _ in range(chance.choice([2, 2, 5]))])
        one, other = chance.sample(list(Song.objects.order_by("pk")), 2)
        change = chance.choice(["rename", "merge", "delete", None, None])
        if change == "merge":
            corrections.merge(keep=one, drop=other)
        elif change == "delete":
            corrections.delete(Song.objects.filter(pk=one.pk))
        elif change == "rename":
            one.credit, one.title = name(), name()
            with suppress(ValidationError):
                corrections.check_name_is_free(one.pk, one.credit, one.title)
                corrections.save_song(one)

        text = " ".join(WORDS[word][: chance.choice([1, 3, 9])] for word in name().split())
        exact, found = expected(text)
        assert {song.pk for song in search.narrow(Song.objects.all(), text, "")} == found
        if found:
            ranking = search.Search(text).songs()
            paged = [pk for start in range(0, len(ranking), 7) for pk in ranking.ids(slice(start, start + 7))]
            assert sorted(paged) == sorted(found)
            assert set(paged[: len(exact)]) == exact
    assert SearchSegment.objects.count() < 15


def test_a_change_that_is_rolled_back_leaves_no_trace(songs):
    with transaction.atomic():
        add(["Ghost|Phantom"])
        assert titles("phantom") == ["Phantom"]
        transaction.set_rollback(True)
    add(["Someone|Else"])
    assert titles("phantom") == []


def test_the_migration_indexes_the_songs_that_are_there(songs, monkeypatch):
    migration = importlib.import_module("recommender.migrations.0006_search")
    monkeypatch.setattr(migration, "SONGS_A_SEGMENT", 5)
    before = titles(""), titles("b")
    SearchSegment.objects.all().delete()
    migration.index_songs(apps, None)
    assert (titles(""), titles("b")) == before


def test_the_api_counts_and_pages_songs_and_artists(songs, owner):
    second = owner.read("songs", q="black", page_size=2, page=2)
    assert (second["count"], second["next"]) == (3, None)
    assert owner.read("songs", q="black")["results"][0]["title"] == "Black"
    assert owner.read("songs")["count"] == owner.read("artists")["count"] == Song.objects.count()
    artist = Artist.objects.get(name="Sigur Rós")
    assert owner.read("artists", q="sigur")["results"] == [{"id": artist.pk, "name": "Sigur Rós"}]


def shown(reply):
    return re.findall(r'<a class="title"[^>]*>(.*?)</a>', reply.text)


def summary(reply):
    return " ".join(re.search(r'id="summary".*?>(.*?)</p>', reply.text, re.S)[1].split())


def test_the_page_works_by_links_alone(pages):
    assert "no songs here yet" in pages.get("/search/").text
    add(f"Rain Band|Drop {n}" for n in range(10, 35))
    assert "Rain Band" in pages.get("/search/").text
    first = pages.get("/search/", {"q": "rain"})
    assert summary(first) == "25 songs and 1 artist"
    assert f'href="/artists/{Artist.objects.get().pk}/"' in first.text
    more = re.search(r'id="more-songs"[^>]*? href="(.*?)"', first.text)[1]
    second = pages.get(f"/search/{html.unescape(more)}")
    assert sorted(shown(first) + shown(second)) == [f"Drop {n}" for n in range(10, 35)]
    assert "More songs" not in second.text
    download = re.search(r'href="([^"]*format=csv[^"]*)"', second.text)[1]
    assert re.findall(r"Drop \d+", pages.get(html.unescape(download)).text) == shown(first) + shown(second)
    assert "For <b>rain</b>" in summary(pages.get("/search/", {"q": "rian"}))
    assert "Add a song" in pages.get("/search/", {"q": "nothing"}).text


def test_rows_are_refreshed_in_place_with_ones_own_stars(pages, owner, outsider):
    ids = [owner.rate("One", 4)["song"]["id"], outsider.rate("Two", 2)["song"]["id"]]
    reply = pages.get("/search/rows/", {"songs": f"{ids[1]},{ids[0]},9999999999,x"})
    assert shown(reply) == ["Two", "One"]
    assert reply.text.count('class="lit"') == 4


@pytest.mark.parametrize("path", ["/search/", "/api/v1/songs/", "/api/v1/artists/"])
def test_more_results_take_no_more_queries(pages, path):
    import_table("\n".join(["artist,title,tags", *(f"Band {n},Tune {n},rock" for n in range(10, 30))]))

    def queries(text):
        with CaptureQueriesContext(connection) as made:
            assert pages.get(path, {"q": text}).status_code == 200
        return len(made)

    queries("band")
    assert queries("band 10") == queries("band")
