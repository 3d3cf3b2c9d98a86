import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.forms import model_to_dict
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts import services as accounts
from accounts.models import Link, SignInAttempt, SignUpPolicy, Token, User
from recommender import tasks
from recommender.models import (
    Artist,
    ArtistTag,
    Block,
    Erasure,
    Evaluation,
    Import,
    Job,
    Listen,
    PlayTotal,
    Rating,
    Song,
    SongTag,
    Tag,
)
from recommender.services import corrections, training
from tests.fixtures import import_table, song
from tests.importers.data_sets import HETREC, TRACK_2, hdf5, import_files, track_json
from tests.outside.rows import one_of_each_outside_row

DERIVED = {
    "SearchSegment",
    "Retraction",
    "DeletedReport",
    "RestoredMix",
    "IdempotencyRecord",
    "Process",
    "Upload",
    "SongContribution",
    "VisibilityVersion",
}  # of no use to read
MODELS = [
    model
    for app in ("accounts", "recommender")
    for model in apps.get_app_config(app).get_models()
    if model.__name__ not in DERIVED
]


def page(model, view, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


@pytest.fixture
def one_of_everything(owner, tmp_path):
    import_files(tmp_path, {"one.h5": hdf5(), "one.json": track_json(similars=[[TRACK_2, 1]])} | HETREC)
    import_table("artist,title,plays,tags\nA,One,3,rock\nA,Two,1,", owner.user)
    owner.rate("B", 4)
    import_table("artist,title,plays,rating\nA,One,4,\nA,One,,2", owner.user)
    import_table("artist,title,rating\nA,One,3", owner.user)
    Erasure.objects.create()
    Artist.objects.first().aliases.create(key="former")
    Evaluation.objects.create(tables=[])
    Job.objects.create(task="evaluate")
    Block.objects.create(user=owner.user, artist=Artist.objects.first())
    owner.listen("B", "2024-01-01T10:00:00Z")
    owner.patch(f"/api/v1/listens/{owner.read('listens')['results'][0]['id']}/", {"context": {"mood": "sad"}})
    owner.send("context", {"mood": "sad"})
    owner.send("friends/invitations", {})
    owner.post("/api/v1/showings/", {"songs": [1]})
    corrections.merge(keep=Song.objects.get(credit="A", title="One"), drop=Song.objects.get(title="Two"))
    accounts.issue_link(Link.Purpose.INVITATION)
    one_of_each_outside_row(owner.user, *Song.objects.all()[:2])
    SignUpPolicy.objects.create()
    SignInAttempt.objects.create()
    training.train()


@pytest.mark.usefixtures("one_of_everything")
def test_every_model_can_be_listed_searched_and_opened(admin_client):
    front = admin_client.get("/admin/").text
    for model in MODELS:
        assert f'"{page(model, "changelist")}"' in front, model
        with CaptureQueriesContext(connection) as queries:
            for query in ({}, {"q": "a"}, {"q": "| @", "o": "2", "all": ""}):
                assert admin_client.get(page(model, "changelist"), query).status_code == 200, model
        assert not any("COUNT(" in query["sql"] for query in queries), model
        assert admin_client.get(page(model, "change", model.objects.first().pk)).status_code == 200, model


@pytest.mark.usefixtures("one_of_everything")
def test_a_listener_can_be_deleted_with_all_their_data(admin_client, owner):
    admin_client.post(page(User, "delete", owner.user.pk), {"post": "yes"})
    assert (owner.get("/api/v1/me/").status_code, Listen.objects.exists()) == (401, True)
    tasks.run_jobs()
    assert not any(model.objects.exists() for model in (Rating, Listen, PlayTotal, Import))
    assert training.is_outdated()


@pytest.mark.usefixtures("one_of_everything")
def test_a_song_with_history_cannot_be_deleted(admin_client):
    reply = admin_client.post(page(Song, "delete", Song.objects.get(title="B").pk), {"post": "yes"})
    assert "B has listens." in reply.text
    assert Rating.objects.filter(song__title="B").count() == Listen.objects.count() == 1


@pytest.mark.usefixtures("one_of_everything")
def test_deleting_an_import_undoes_it(admin_client, owner):
    for origin in Import.objects.all():
        admin_client.post(page(Import, "delete", origin.pk), {"post": "yes"})
    tasks.run_imports()
    assert owner.titles(mode="familiar") == ["B"]


def test_adding_a_listener_under_a_taken_name_is_refused(admin_client, owner):
    for name in ("owner", "OWNER"):
        reply = admin_client.post(page(User, "add"), {"username": name, "usable_password": "false"})
        assert "username" in reply.context["adminform"].form.errors


def test_an_admins_edit_of_a_rating_counts_on_the_next_request(admin_client, owner):
    pk = owner.send("songs", song("A"))["id"]
    training.train()
    fields = {"user": owner.user.pk, "song": pk, "stars": 5}
    assert (
        b"happy, calm" in admin_client.post(page(Rating, "add"), fields | {"context": "mood=livid"}).content
    )
    admin_client.post(page(Rating, "add"), fields | {"context": "mood=sad"})
    assert owner.titles(mode="familiar") == ["A"]
    admin_client.post(page(Rating, "change", Rating.objects.get().pk), {"stars": 1})
    assert owner.titles() == []
    admin_client.post(page(Rating, "delete", Rating.objects.get().pk), {"post": "yes"})
    assert owner.titles(mode="discover") == ["A"]


def test_a_corrected_song_answers_to_both_names(admin_client, owner):
    pk = owner.send("songs", {"artist": "Beetles", "title": "Help"})["id"]
    owner.send("songs", {"artist": "Oasis", "title": "Help"})
    taken = admin_client.post(page(Song, "change", pk), {"credit": "oasis", "title": "Help!"})
    assert b"Merge the two instead" in taken.content
    admin_client.post(page(Song, "change", pk), {"credit": "The Beatles", "title": "Help!"})
    for artist in ("BEETLES", "the beatles"):
        assert owner.send("songs", {"artist": artist, "title": "Help"})["id"] == pk
    assert owner.read("songs", q="beatles")["count"] == 1


def test_merging_keeps_every_rating_and_play_and_the_old_id_and_name(admin_client, owner):
    keep, drop = owner.rate("Right", 2)["song"]["id"], owner.rate("Wrong", 5)["song"]["id"]
    owner.rate("Wrong", 3, mood="sad")
    owner.listen("Right", "2024-01-01T10:00:00Z")
    table = """artist,title,timestamp,plays
        Artist of Wrong,Wrong,2024-01-01T10:00:20Z,
        Artist of Wrong,Wrong,2024-02-01T10:00:00Z,
        Artist of Wrong,Wrong,,4
        Artist of Right,Right,,6"""
    import_table(table, owner.user)
    training.train()

    action = {"action": "merge", "_selected_action": [keep, drop]}
    assert b"Choose the song to keep" in admin_client.post(page(Song, "changelist"), action).content
    admin_client.post(page(Song, "changelist"), action | {"keep": keep})
    assert set(Rating.objects.values_list("song", "context", "stars")) == {
        (keep, "", 5),
        (keep, "mood=sad", 3),
    }
    assert (Listen.objects.count(), PlayTotal.objects.get().plays) == (2, 10)
    assert owner.titles() == ["Right"]
    assert owner.send("ratings", {"song": drop, "stars": 4})["song"]["id"] == keep
    assert owner.send("songs", {"artist": "artist of wrong", "title": "WRONG"})["id"] == keep


@pytest.mark.usefixtures("one_of_everything")
@pytest.mark.parametrize("model", [SongTag, ArtistTag, Tag])
def test_editing_or_deleting_a_tag_calls_for_training(admin_client, model):
    row = model.objects.order_by("pk").first()
    fields = model_to_dict(row) | {"weight": 0.25, "name": "renamed"}
    for view, form in (("change", fields), ("delete", {"post": "yes"})):
        training.train()
        assert admin_client.post(page(model, view, row.pk), form).status_code == 302
        assert training.is_outdated()


def test_a_second_spelling_of_a_tag_is_refused(admin_client):
    Tag.objects.create(name="hip hop")
    assert "a spelling of the tag" in admin_client.post(page(Tag, "add"), {"name": "HipHop"}).text


def listed(client, model, **query):
    return list(client.get(page(model, "changelist"), query).context["cl"].result_list)


def test_no_page_takes_more_queries_for_more_rows(admin_client, owner):
    def queries_with(numbers):
        for n in numbers:
            rows = [f"u{n},A{n},S{n},{cells}" for cells in ("3,,,", ",2,,", ",,2024-01-01T10:00:00Z,")]
            import_table(
                "\n".join(["user,artist,title,rating,plays,timestamp,tags", *rows, f",A,S,,,,tag{n}x"])
            )
            user, own = User.objects.get(username=f"u{n}"), Song.objects.get(title=f"S{n}")
            user.block_set.bulk_create([Block(user=user, song=own), Block(user=user, artist=own.artist)])
            Import.objects.create(owner=user, digest=n, task="import")
            accounts.issue_token(user=user, name="phone")
        first = {model: model.objects.order_by("pk").first().pk for model in (Song, Artist, Tag, User)}
        paths = [
            page(model, "changelist") for model in (*first, Listen, Rating, PlayTotal, Block, Import, Token)
        ]
        paths += [page(model, view, pk) for model, pk in first.items() for view in ("change", "delete")]
        paths += ["/admin/", page(Song, "change", Song.objects.get(title="S").pk)]
        counts = {}
        for path in paths * 2:  # the first round fills caches
            with CaptureQueriesContext(connection) as queries:
                assert admin_client.get(path).status_code == 200
            counts[path] = len(queries)
        return counts

    assert queries_with([0]) == queries_with([1, 2, 3])


def test_a_list_is_paged_and_searched_by_song_and_listener(admin_client, owner, outsider):
    owner.send("listens", [song(f"Song {n}") | {"listened_at": 1_700_000_000 + 300 * n} for n in range(30)])
    outsider.listen("Édith", "2024-01-01T10:00:00Z")
    pages = [listed(admin_client, Listen, p=number) for number in (1, 2, 3)]
    assert [*pages[0], *pages[1], *pages[2]] == list(Listen.objects.order_by("-pk"))
    assert ['rel="next"' in admin_client.get(page(Listen, "changelist"), {"p": p}).text for p in (1, 2)] == [
        True,
        False,
    ]
    assert admin_client.get(page(Listen, "changelist"), {"p": 10**30}).status_code == 302
    found = {
        q: len(listed(admin_client, Listen, q=q)) for q in ("edi", "@OUTSIDER", "edith @owner", "@nobody")
    }
    assert list(found.values()) == [1, 1, 0, 0]
    assert {row.title for row in listed(admin_client, Song, q="edith | song 29")} == {"Édith", "Song 29"}


def test_artists_are_renamed_and_merged_with_their_songs(admin_client, owner):
    import_table("artist,title,plays\nBeetles,Help,1\nFab Four,Help,2\nOasis,Whatever,1", owner.user)
    keep, drop = Artist.objects.get(name="Beetles"), Artist.objects.get(name="Fab Four")
    for name, refusal in (("OASIS", "Merge the two instead"), ("A feat. B", "Name the artist alone")):
        assert refusal in admin_client.post(page(Artist, "change", keep.pk), {"name": name}).text
    admin_client.post(page(Artist, "change", keep.pk), {"name": "The Beatles"})
    assert set(listed(admin_client, Artist, q="beatles | fab")) == {keep, drop}
    action = {"action": "merge", "_selected_action": [keep.pk, drop.pk], "keep": keep.pk}
    admin_client.post(page(Artist, "changelist") + "?q=beatles|fab", action)
    assert PlayTotal.objects.get(song__credit="The Beatles").plays == 3
    corrections.delete(Song.objects.filter(pk=owner.send("songs", song("Gone"))["id"]))
    assert [artist.name for artist in listed(admin_client, Artist, q="artist of gone")] == ["Artist of Gone"]
    assert [found["artist"] for found in owner.read("songs", q="help")["results"]] == ["The Beatles"]


def test_a_deleted_song_is_gone_from_lists_and_searches_at_once(admin_client, owner):
    pk = owner.send("songs", song("A"))["id"]
    training.train()
    admin_client.post(page(Song, "delete", pk), {"post": "yes"})
    assert (owner.titles(), owner.read("songs", q="a")["count"]) == ([], 0)


def test_deactivating_shuts_a_listener_out_until_they_are_reactivated(admin_client, owner, client):
    def act(action):
        form = {"action": action, "_selected_action": [owner.user.pk]}
        return admin_client.post(page(User, "changelist"), form, follow=True).text

    client.force_login(owner.user)
    act("deactivate")
    assert owner.get("/api/v1/me/").status_code == 401
    assert "Reactivate it first" in act("issue_password_links")
    act("reactivate")
    assert (owner.get("/api/v1/me/").status_code, client.get("/api/v1/me/").status_code) == (200, 401)


def test_a_password_set_by_an_admin_revokes_the_tokens(admin_client, owner, client):
    form = {"usable_password": "true", "password1": "quite another 1", "password2": "quite another 1"}
    admin_client.post(f"/admin/accounts/user/{owner.user.pk}/password/", form)
    assert owner.get("/api/v1/me/").status_code == 401
    assert client.login(username="owner", password="quite another 1")


def test_an_admin_cannot_lock_themselves_out(admin_client, admin_user):
    admin_client.post(page(User, "changelist"), {"action": "deactivate", "_selected_action": [admin_user.pk]})
    admin_client.post(page(User, "delete", admin_user.pk), {"post": "yes"})
    form = {"username": "renamed", "time_zone": "UTC", "kind": "person"}
    admin_client.post(page(User, "change", admin_user.pk), form)
    assert User.objects.filter(username="renamed", is_active=True, is_staff=True, is_superuser=True).exists()


def test_a_listeners_page_counts_what_they_have_and_the_log_never_names_them(admin_client, owner, outsider):
    for api, title in ((owner, "A"), (owner, "B"), (outsider, "A")):
        api.rate(title, 3)
    assert f'?user={owner.user.pk}">2 ratings<' in admin_client.get(page(User, "change", owner.user.pk)).text
    assert len(listed(admin_client, Rating, user=owner.user.pk)) == 2
    for action in ("deactivate", "delete_selected"):
        form = {"action": action, "_selected_action": [owner.user.pk], "post": "yes"}
        admin_client.post(page(User, "changelist"), form)
    tasks.run_jobs()
    assert str(Job.objects.get()) == f"Deletion of listener {owner.user.pk}"
    assert list(LogEntry.objects.values_list("object_repr", flat=True)) == [f"Listener {owner.user.pk}"] * 2
    assert Rating.objects.get().user == outsider.user
