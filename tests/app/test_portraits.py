"""A listener's figures, against plain counting of their rows."""

import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from recommender.contexts import unpack
from recommender.engine.context import TIME_OF_HOUR
from recommender.models import Artist, Song
from recommender.services import corrections, privacy, training
from tests.fixtures import import_table

TAGS = ["rock", "jazz|piano", "rock|live", "folk", "pop|rock|piano"]
END = datetime(2021, 4, 10, tzinfo=UTC)  # years ago, and within four weeks of a change of the clocks


def listens(count, seed, days=900):
    dice = random.Random(seed)
    for _ in range(count):
        at = END - timedelta(days=days * dice.random() ** 3)
        number = int(30 * dice.random() ** 2)
        yield {
            "artist": f"Artist {number % 7}",
            "title": f"Song {number}",
            "listened_at": at.astimezone(
                dice.choice([UTC, UTC, timezone(timedelta(hours=-9.5))])
            ).isoformat(),
            "context": dice.choice([{}, {}, {"activity": "working"}, {"time": "night", "mood": "sad"}]),
            "skipped": dice.random() < 0.2,
        }


@pytest.fixture
def ann(listener, outsider):
    ann = listener("ann", time_zone="Europe/Paris")
    songs = "\n".join(f"Artist {n % 7},Song {n},{TAGS[n % 5]}" for n in range(30))
    import_table(f"artist,title,tags\n{songs}")
    import_table(
        "artist,title,plays,activity\nArtist 0,Song 0,40,\nArtist 1,Song 1,7,working\nUntagged,Counted,3,",
        ann.user,
    )
    ann.send("listens", list(listens(150, 1)))
    outsider.send("listens", list(listens(20, 2)))
    return ann


def expected(user, period, wanted):
    """Each play as its song and its local time, which a total lacks."""
    timed = []
    for listen in user.listen_set.filter(skipped=False).select_related("song__artist"):
        own = listen.utc_offset
        at = listen.started_at.astimezone(user.zone if own is None else timezone(timedelta(seconds=own)))
        day = "weekend" if at.weekday() > 4 else "weekday"
        clock = {"time": TIME_OF_HOUR[at.hour], "day": day, "month": f"{at:%b}".lower()}
        timed.append((listen.song, at, clock | unpack(listen.context)))
    last = max(at.date() for _, at, _ in timed)
    first = {"4-weeks": last - timedelta(27), "year": date(last.year - 1, last.month + 1, 1), "all": date.min}
    plays = [play for play in timed if play[1].date() >= first[period]]
    if period == "all":
        for total in user.playtotal_set.all():
            plays += [(total.song, None, unpack(total.context))] * total.plays
    contexts = Counter(pair for _, _, context in plays for pair in context.items())
    return [(song, at) for song, at, context in plays if wanted.items() <= context.items()], contexts


def check(api, period="all", **wanted):
    api.user.refresh_from_db()
    stats, (plays, contexts) = (
        api.read("stats", period=period, n=100, **wanted),
        expected(api.user, period, wanted),
    )
    tags = {song: song.tag_names for song in Song.objects.prefetch_related("songtag_set__tag")}
    timed = [(song, at) for song, at in plays if at]
    days = {at.date() for _, at in timed}
    assert plays
    assert (stats["plays"], stats["untimed_plays"]) == (len(plays), len(plays) - len(timed))
    assert {(name, v): n for name, held in stats["contexts"].items() for v, n in held.items()} == contexts
    assert stats["days"] == len(days)
    runs = [next(n for n in range(999) if day + timedelta(n) not in days) for day in days]
    assert stats["longest_streak"] == max(runs)
    hours = Counter((at.weekday(), at.hour) for _, at in timed)
    assert stats["week"] == [[hours[day, hour] for hour in range(24)] for day in range(7)]
    songs, artists = Counter(s.pk for s, _ in plays), Counter(s.artist.name for s, _ in plays)
    assert (stats["songs"], stats["artists"]) == (len(songs), len(artists))
    assert {top["song"]["id"]: top["plays"] for top in stats["top_songs"]} == songs
    assert {top["name"]: top["plays"] for top in stats["top_artists"]} == artists
    assert [top["plays"] for top in stats["top_artists"]] == sorted(artists.values(), reverse=True)
    assert {top["name"]: top["plays"] for top in stats["top_tags"]} == Counter(
        t for s, _ in plays for t in tags[s]
    )

    starts = [date.fromisoformat(start) for start in stats["timeline"]["starts"]]

    def by_step(times):
        steps = Counter(max(start for start in starts if start <= at.date()) for at in times)
        return [steps[start] for start in starts]

    assert stats["timeline"]["plays"] == by_step(at for _, at in timed)
    assert stats["trends"]
    for trend in stats["trends"]:
        assert trend["plays"] == by_step(at for song, at in timed if trend["name"] in tags[song])


def check_all(api):
    for period in ("4-weeks", "year", "all"):
        check(api, period)
    check(api, activity="working")
    check(api, "year", time="night", day="weekday")


def test_figures_need_no_snapshot(ann):
    check_all(ann)


@pytest.mark.parametrize("private", [False, True])
def test_figures_follow_every_change_since_the_snapshot(ann, private):
    privacy.keep_private(ann.user, private=private)
    training.train()
    check_all(ann)

    import_table("artist,title,tags,plays\nNewcomer,Fresh,ska|rock,5\nArtist 0,Song 0,,45", ann.user)
    ann.send("listens", [*listens(20, 3), {"artist": "Newcomer", "title": "Fresh", "listened_at": END}])
    rows = ann.read("listens", skipped=False)["results"]
    changes = [{"song": rows[9]["song"]["id"]}, {"listened_at": "2020-12-24T23:30:00"}, {"skipped": True}]
    for row, change in zip(rows[1:], changes, strict=False):
        assert ann.patch(f"/api/v1/listens/{row['id']}/", change).status_code == 200
    ann.delete(f"/api/v1/listens/{rows[5]['id']}/")
    corrections.merge(keep=Song.objects.get(title="Song 2"), drop=Song.objects.get(title="Song 7"))
    check_all(ann)

    training.train()
    check(ann)
    ann.patch("/api/v1/me/", {"time_zone": "Asia/Kolkata"})
    check(ann, time="evening")


def test_a_snapshot_spares_the_reading_of_old_plays(ann, outsider):
    training.train()
    outsider.listen("Other", END.isoformat())
    training.train()  # which takes over Ann's part
    before = ann.read("stats")
    ann.user.listen_set.update(skipped=True)  # behind the back of the services
    assert ann.read("stats") == before


@pytest.mark.parametrize(
    ("days", "step", "first"),
    [
        (3, "day", "2021-04-07"),
        (60, "week", "2021-02-08"),
        (400, "month", "2020-03-01"),
        (2000, "year", "2015-01-01"),
    ],
)
def test_the_step_fits_the_span_and_artists_stand_in_for_tags(owner, days, step, first):
    owner.listen("Old", (END - timedelta(days)).isoformat())
    owner.listen("New", END.isoformat())
    stats = owner.read("stats")
    timeline, between = stats["timeline"], [0] * (len(stats["timeline"]["starts"]) - 1)
    assert (timeline["step"], timeline["starts"][0], timeline["last_day"]) == (step, first, "2021-04-10")
    assert stats["trends_of"] == "artists"
    assert stats["trends"] == [
        {"name": "Artist of Old", "plays": [1, *between]},
        {"name": "Artist of New", "plays": [*between, 1]},
    ]


def test_pages_say_what_to_do_without_plays_or_without_times(owner, client):
    client.force_login(owner.user)
    assert owner.read("stats")["timeline"]["first_day"] is None
    assert "Import your history" in client.get("/listening/").text
    import_table("artist,title,plays\nA,One,12", owner.user)
    page = client.get("/listening/").text
    assert "12 of these plays came as totals" in page
    assert "When you listen" not in page
    assert "No plays here" in client.get("/listening/?period=year").text
    assert "12 plays in all" in client.get(f"/artists/{Artist.objects.get().pk}/").text


def test_the_page_offers_only_contexts_that_the_listener_has(ann, client):
    client.force_login(ann.user)
    page = client.get("/listening/?period=nonsense&mood=%00").text
    assert all(f'period=all&amp;{pair}"' in page for pair in ("activity=working", "mood=sad", "day=weekend"))
    assert "activity=driving" not in page
    page = client.get("/listening/?period=4-weeks&activity=working").text
    assert "when working" in page
    assert f"<dd>{len(expected(ann.user, '4-weeks', {'activity': 'working'})[0])}</dd>" in page


def test_an_artist_has_their_best_known_songs_first_and_only_my_plays(listener, owner):
    import_table("artist,title,tags\nA,Obscure,rock\nA,Known,rock|pop\nA,Hit,rock\nB,Other,jazz")
    for n, titles in enumerate([*[["Hit", "Known"]] * 3, ["Hit"]]):
        fan = listener(f"fan{n}")
        fan.send("listens", [{"artist": "A", "title": title} for title in titles * 2])
    training.train()
    for artist, title, at in [
        ("A", "Brand new", "2020-01-05"),
        ("A", "Known", "2020-01-07"),
        ("B", "Other", "2021-01-01"),
    ]:
        owner.send("listens", {"artist": artist, "title": title, "listened_at": f"{at}T10:00:00Z"})
    path = f"artists/{Artist.objects.get(name='A').pk}"
    assert [song["title"] for song in owner.read(f"{path}/songs")["results"]] == [
        "Hit",
        "Known",
        "Obscure",
        "Brand new",
    ]
    artist = owner.read(path)
    assert (artist["tags"], artist["song_count"], artist["plays"]) == (["rock", "pop"], 4, 2)
    assert {top["song"]["title"] for top in artist["top_songs"]} == {"Known", "Brand new"}
    assert artist["timeline"]["plays"] == [1, 0, 1]
    assert owner.get(f"/api/v1/artists/{10**30}/").status_code == 404
