"""Lists and their reasons on instances of one or two listeners, where no crowd hides a fault."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.demo.setup import add_starter_catalogue
from recommender.engine.query import Algorithm
from recommender.models import Song
from recommender.services import training
from tests.fixtures import import_table

ROCK = [
    *("Back in Black", "Thunderstruck", "Immigrant Song", "Born to Run", "Don't Stop Me Now"),
    *("Fortunate Son", "Baba O'Riley", "Born to Be Wild"),
]
JAZZ = ["So What", "Blue in Green", "Naima", "In a Sentimental Mood", "Georgia on My Mind"]
CALM_TAGS = {"calm", "sleep"}
with_and_without_training = pytest.mark.parametrize(
    "train", [lambda: None, training.train], ids=["live", "trained"]
)


@pytest.fixture
def starter_catalogue(db):
    add_starter_catalogue()


def get_song_id(title):
    return Song.objects.get(title=title).pk


def rate_songs(api, titles, stars=5, **context):
    for title in titles:
        api.send("ratings", {"song": get_song_id(title), "stars": stars, "context": context})


def import_plays(api, sessions, days_ago=1):
    """Import one session a day, newest first. A session is a list of (artist, title)."""
    start = timezone.now() - timedelta(days=days_ago)
    rows = [
        f'"{artist}","{title}",{start - timedelta(days=day, minutes=4 * (len(session) - index))}'
        for day, session in enumerate(sessions)
        for index, (artist, title) in enumerate(session)
    ]
    import_table("\n".join(["artist,title,timestamp", *rows]), api.user)


def get_names(titles):
    return [(Song.objects.get(title=title).credit, title) for title in titles]


def make_names(prefix, count):
    return [(f"{prefix} artist {index}", f"{prefix} {index}") for index in range(count)]


def get_entries(api, **query):
    return {entry["song"]["title"]: entry for entry in api.read("recommendations", **query)["results"]}


def get_reasons(api, **query):
    return {reason for entry in get_entries(api, **query).values() for reason in entry["reasons"]}


def get_tags(title):
    return set(Song.objects.filter(title=title).first().tag_names)


@pytest.mark.usefixtures("starter_catalogue")
class TestStatedContext:
    @with_and_without_training
    @pytest.mark.parametrize("history", ["ratings", "plays"])
    def test_loved_rock_is_not_offered_for_sleep(self, owner, train, history):
        if history == "ratings":
            rate_songs(owner, ROCK[:5])
        else:
            import_plays(owner, [get_names(ROCK[:5])] * 10, days_ago=0)
        train()
        later = (timezone.now() + timedelta(hours=1)).isoformat()  # songs just played rest until then
        assert set(owner.titles(n=10, at=later)) & set(ROCK)
        for context in ({"activity": "sleeping", "mood": "calm"}, {"activity": "sleeping"}, {"mood": "calm"}):
            tags = [get_tags(title) for title in owner.titles(at=later, **context)]
            assert len(tags) == 20
            assert not any("energetic" in song_tags for song_tags in tags)

    @with_and_without_training
    def test_loved_jazz_is_not_offered_for_exercise(self, owner, train):
        rate_songs(owner, JAZZ)
        train()
        assert not any(get_tags(title) & CALM_TAGS for title in owner.titles(activity="exercising"))
        assert set(owner.titles(n=5, activity="relaxing")) & set(JAZZ)

    def test_a_listeners_own_rating_in_the_context_overrides_the_cues(self, owner):
        rate_songs(owner, ["Back in Black"], activity="sleeping")
        assert "Back in Black" in owner.titles(n=10, activity="sleeping")

    def test_context_reasons_are_sentences(self, owner):
        assert "Suits a calm mood" in get_reasons(owner, mood="calm")
        assert "Suits an energetic mood" in get_reasons(owner, mood="energetic")
        assert "Good for sleeping" in get_reasons(owner, activity="sleeping")
        rate_songs(owner, ROCK, mood="energetic")
        assert "One of your songs when feeling energetic" in get_reasons(owner, mood="energetic")

    def test_a_tag_keeps_its_hyphen(self, owner):
        rate_songs(owner, Song.objects.filter(songtag__tag__key="kpop").values_list("title", flat=True)[:4])
        assert "You like k-pop songs" in get_reasons(owner, mode="discover")


@pytest.mark.usefixtures("starter_catalogue")
@pytest.mark.parametrize("asker", ["owner", "outsider"])
def test_songs_are_not_alike_because_one_person_rated_both(owner, listener, asker):
    rate_songs(owner, [*ROCK, "Für Elise"])
    training.train()
    entries = get_entries(listener(asker), like=get_song_id("Für Elise"), n=8)
    assert len(entries) == 8
    assert all(get_tags(title) & {"classical", "instrumental"} for title in entries)
    assert all(re.match("Both are|By the same artist", entry["reasons"][0]) for entry in entries.values())


class TestHousehold:
    @pytest.mark.parametrize("shared_stars", [3, 5])
    def test_one_shared_song_brings_none_of_the_others_songs(
        self, starter_catalogue, owner, outsider, shared_stars
    ):
        rate_songs(owner, JAZZ)
        rate_songs(outsider, ROCK)
        rate_songs(outsider, JAZZ[:1], shared_stars)
        training.train()
        # The other two are defined by everyone's ratings, whatever the listener's taste.
        for algorithm in sorted(set(Algorithm) - {Algorithm.TOP_RATED, Algorithm.UMENDER}):
            for mode in ("mix", "discover"):
                titles = owner.titles(algorithm=algorithm, mode=mode)
                assert (len(titles), set(titles) & set(ROCK)) == (20, set()), (algorithm, mode)

    def test_real_overlap_brings_the_others_songs(self, starter_catalogue, owner, outsider):
        rate_songs(owner, JAZZ)
        rate_songs(outsider, [*JAZZ[:3], "Für Elise", "Immigrant Song"])
        training.train()
        assert {"Für Elise", "Immigrant Song"} <= set(owner.titles(mode="discover", n=10))

    @with_and_without_training
    def test_a_housemates_sleep_noise_is_no_filler_though_other_taste_is_shared(self, owner, outsider, train):
        shared, unheard, noise = make_names("Shared", 12), make_names("Unheard", 2), make_names("Noise", 30)
        import_plays(owner, [shared, make_names("Own", 20)] * 3)
        import_plays(outsider, [[*shared[:6], *unheard, *shared[6:]], noise, noise, noise] * 3)
        train()
        expected = {title for _, title in unheard} if train is training.train else set()
        assert set(owner.titles(mode="discover")) == expected
        assert not any(title.startswith("Noise") for title in owner.titles(n=100))

    def test_a_newcomer_is_not_given_one_housemates_history(self, owner, outsider, client):
        import_plays(outsider, [make_names("Noise", 30)] * 3)
        training.train()
        assert owner.titles() == []
        client.force_login(owner.user)
        assert "Nothing is known of your taste yet" in client.get("/").text

    def test_a_housemates_song_by_a_liked_artist_is_offered(self, owner, outsider):
        import_plays(owner, [[("Nina Simone", "Sinnerman")]] * 2)
        import_plays(outsider, [[("Nina Simone", "Feeling Good"), *make_names("Noise", 5)]])
        training.train()
        (entry,) = get_entries(owner, mode="discover").values()
        assert entry["song"]["title"] == "Feeling Good"
        assert "You like another song by this artist" in entry["reasons"]

    @pytest.mark.parametrize("blocked", ["song", "artist"])
    def test_a_friend_is_not_said_to_like_what_they_blocked(self, owner, outsider, blocked):
        outsider.send("friends", {"code": owner.send("friends/invitations", {})["code"]})
        outsider.rate("Kept", 5)
        song = Song.objects.get(pk=outsider.rate("Dropped", 5)["song"]["id"])
        training.train()
        assert set(owner.titles()) == {"Kept", "Dropped"}
        outsider.send("blocks", {blocked: song.pk if blocked == "song" else song.artist_id})
        reasons = {title: entry["reasons"] for title, entry in get_entries(owner).items()}
        assert reasons == {"Kept": ["Your friend outsider likes it"]}


class TestStatements:
    @with_and_without_training
    def test_one_play_is_not_called_a_liking(self, starter_catalogue, owner, train):
        import_plays(owner, [get_names(["Master of Puppets"])])
        train()
        reasons = get_reasons(owner, mode="discover", n=50)
        assert "Tagged metal, like Master of Puppets by Metallica" in reasons
        assert not [reason for reason in reasons if "you like" in reason.lower()]

    def test_an_anchor_is_called_liked_only_if_it_is(self, owner, listener):
        for name in ("ann", "bob", "cy"):
            listener(name).rate("Known", 5)
            listener(name).rate("Other", 5)
        training.train()
        owner.listen("Known", "2025-12-02T19:00:00Z")
        assert "Goes with Known by Artist of Known" in get_reasons(owner, mode="discover")
        owner.listen("Known", "2025-12-03T19:00:00Z")
        assert "Goes with Known by Artist of Known, which you like" in get_reasons(owner, mode="discover")

    @pytest.fixture
    def mostly_untagged_history(self, starter_catalogue, owner):
        """1,200 plays of untagged songs, and 14 of seven tagged ones, of which four are punk."""
        punk = Song.objects.filter(songtag__tag__key="punk").values_list("credit", "title")[:4]
        import_plays(owner, [[*punk, *get_names(ROCK[:3])]] * 2 + [make_names("Untagged", 20)] * 60)
        training.train()

    @pytest.mark.usefixtures("mostly_untagged_history")
    def test_a_few_tagged_plays_are_not_the_top_taste(self, owner):
        profile = owner.read("profile")
        assert (profile["ready"], profile["likes"]) == (True, [])
        assert not [
            reason for reason in get_reasons(owner, mode="discover") if re.match("You like .* songs$", reason)
        ]
        (caveat,) = owner.send("profile/query", {"given": {"tag:punk": "yes"}})["caveats"]
        assert "only 1% of your plays" in caveat
        assert profile["caveats"] == [caveat]

    @pytest.mark.usefixtures("mostly_untagged_history")
    def test_the_taste_chart_follows_artists_while_few_plays_have_tags(self, owner):
        stats = owner.read("stats")
        assert (stats["trends_of"], sum(stats["trends"][0]["plays"])) == ("artists", 60)
        assert stats["top_tags"]

    def test_the_profile_says_which_activities_it_knows_nothing_of(self, starter_catalogue, owner, client):
        by_tag = {key: Song.objects.filter(songtag__tag__key=key)[:15] for key in ("metal", "classical")}
        for activity, tag in (("exercising", "metal"), ("relaxing", "classical")):
            for song in by_tag[tag]:
                owner.send("ratings", {"song": song.pk, "stars": 5, "context": {"activity": activity}})
        caveats = {
            activity: owner.send("profile/query", {"given": {"activity": activity}})["caveats"]
            for activity in ("exercising", "relaxing", "driving")
        }
        assert (caveats["exercising"], caveats["relaxing"]) == ([], [])
        assert "knows nothing special about what you like when driving" in caveats["driving"][0]
        client.force_login(owner.user)
        assert "when driving, so this" in client.get("/taste/?activity=driving").text
        assert "in the rain, so this" in client.get("/taste/?weather=rain").text


class TestShortMixes:
    @pytest.fixture
    def ten_artists(self, db):
        """54 songs: 45 by five artists and nine by five more."""
        counts = [9] * 5 + [2, 2, 2, 2, 1]
        rows = [f"Band {band},Song {band}-{n}" for band, count in enumerate(counts) for n in range(count)]
        import_table("\n".join(["artist,title", *rows]))

    @with_and_without_training
    def test_the_artist_cap_is_raised_only_as_far_as_needed(self, ten_artists, owner, train):
        train()
        mix = owner.send("mixes", {"name": "Thirty", "size": 30})
        artists = [entry["song"]["artist"] for entry in mix["songs"]]
        assert (len(artists), len(set(artists)), mix["shortfall"]) == (30, 10, "")
        assert max(map(artists.count, artists)) == 5
        assert len(owner.titles(n=30)) == 19  # the API's `per_artist` stays a limit

    def test_a_mix_that_cannot_be_filled_says_why(self, ten_artists, owner, client):
        mix = owner.send("mixes", {"name": "Sixty", "size": 60})
        assert len(mix["songs"]) == 54
        assert mix["shortfall"].startswith("It has 54 of 60 songs, because")
        client.force_login(owner.user)
        assert mix["shortfall"] in client.get(f"/mixes/{mix['id']}/").text
