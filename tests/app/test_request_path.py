"""What a request reads of the time since training, and the generated instance that it is timed on."""

from datetime import UTC, datetime, timedelta

from django.db.models import DateTimeField

from accounts.models import User
from benchmarks.instances import generate
from recommender.models import Listen, Song
from recommender.prepared import Ids, Prepared, Slot
from recommender.selectors import recommendations
from recommender.services import history, training

START = datetime(2024, 5, 1, tzinfo=UTC)


def play_hourly(api, titles):
    for hour, title in enumerate(titles):
        api.listen(title, (START + timedelta(hours=hour)).isoformat())


def changes(api):
    return recommendations.situation(api.user, START, {})[1].changes


def test_a_prepared_query_gives_what_the_orm_gives_for_each_set_of_values(owner):
    play_hourly(owner, "ABCAB")
    rows = (
        Listen.objects.filter(skipped=False)
        .order_by("pk")
        .values_list("started_at", "skipped", "song__title")
    )
    prepared = Prepared(rows.filter(song__in=Ids("songs"), started_at__gt=Slot("since", DateTimeField)))
    ids = list(Song.objects.order_by("title").values_list("pk", flat=True))
    for songs, hours, count in ((ids, -1, 5), (ids[:2], 1, 2), ([], -1, 0)):
        since = START + timedelta(hours=hours)
        expected = list(rows.filter(song__in=songs, started_at__gt=since))
        assert prepared(songs=songs, since=since) == expected
        assert len(expected) == count


def test_the_plays_of_a_song_are_read_again_after_a_correction_but_not_after_a_rating(owner):
    play_hourly(owner, "AAAB")
    training.train()
    owner.rate("A", 5)
    assert (len(changes(owner).ratings), len(changes(owner).plays)) == (1, 0)

    owner.listen("A", (START - timedelta(days=1)).isoformat())
    with history.editing([owner.user.pk]):
        history.forget(Listen.objects.filter(started_at=START))
        owner.rate("A", 4)
    assert (changes(owner).ratings["stars"].tolist(), len(changes(owner).plays)) == ([4], 3)


def test_a_generated_instance_has_the_sizes_asked_for_and_can_be_searched(db, listener):
    generate(songs=300, listeners=5, plays=600, heavy_plays=400)
    heavy = listener("heavy")
    assert (Song.objects.count(), User.objects.filter(is_staff=False).count()) == (300, 5)
    assert (Listen.objects.filter(reports__isnull=False).count(), heavy.read("listens")["count"]) == (
        600,
        400,
    )
    song = Song.objects.latest("pk")
    assert song.pk in [
        found["id"] for found in heavy.read("songs", q=f"{song.credit} {song.title}")["results"]
    ]
