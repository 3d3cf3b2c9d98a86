from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.models import FriendInvitation
from recommender.services import training


def befriend(one, other):
    return other.send("friends", {"code": one.send("friends/invitations", {})["code"]})


def names(api):
    return [friend["name"] for friend in api.read("friends")["results"]]


def reasons(api):
    return {e["song"]["title"]: " ".join(e["reasons"]) for e in api.read("recommendations")["results"]}


def test_it_takes_both_to_be_friends_and_either_to_end_it(owner, outsider):
    code = owner.send("friends/invitations", {})["code"]
    assert names(owner) == names(outsider) == []
    assert outsider.send("friends", {"code": code}) == {"id": owner.user.pk, "name": "owner"}
    assert (names(owner), names(outsider)) == (["outsider"], ["owner"])
    assert owner.delete(f"/api/v1/friends/{outsider.user.pk}/").status_code == 204
    assert names(owner) == names(outsider) == []
    assert outsider.post("/api/v1/friends/", {"code": code}).status_code == 400


@pytest.mark.parametrize("fate", ["expired", "withdrawn", "own", "mistyped"])
def test_an_invitation_that_does_not_hold_is_refused(owner, outsider, fate):
    code = owner.send("friends/invitations", {})["code"]
    if fate == "expired":
        FriendInvitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    if fate == "withdrawn":
        owner.delete("/api/v1/friends/invitations/")
    reply = (owner if fate == "own" else outsider).post(
        "/api/v1/friends/", {"code": code + "x" * (fate == "mistyped")}
    )
    assert (reply.status_code, list(reply.json()["fields"])) == (400, ["code"])
    assert names(owner) == []


def test_a_friends_favourites_come_with_their_name_from_the_first_request_to_the_last(
    owner, outsider, listener
):
    outsider.rate("Theirs", 5)
    owner.rate("Mine", 5)
    training.train()
    assert "Theirs" not in reasons(owner)
    befriend(owner, outsider)
    assert "Your friend outsider likes it" in reasons(owner)["Theirs"]
    training.train()
    assert "Your friend outsider likes it" in reasons(owner)["Theirs"]
    assert "outsider" not in str(reasons(listener("third")))
    outsider.delete(f"/api/v1/friends/{owner.user.pk}/")
    assert "Theirs" not in reasons(owner)


def test_opening_the_link_asks_first(owner, outsider, client):
    link = owner.send("friends/invitations", {})["url"]
    assert "sign-in" in client.get(link).url
    client.force_login(outsider.user)
    assert "Be friends with owner?" in client.get(link).text
    assert names(owner) == []
    assert "You and owner are now friends" in client.post(link, follow=True).text
    assert "You accepted this invitation" in client.get(link).text
    client.post(f"/friends/{owner.user.pk}/end/")
    assert names(owner) == []
