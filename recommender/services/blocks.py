"""Keeps songs and artists out of a listener's lists, for good or for now."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Subquery
from django.utils import timezone

from accounts.models import User
from recommender import announcements
from recommender.models import Block, Import, Mix

FOR_NOW = timedelta(hours=12)


@transaction.atomic
def block(
    *,
    user: User,
    song: int | None = None,
    artist: int | None = None,
    for_now: bool = False,
    origin: int | None = None,
) -> tuple[Block, bool]:
    """The block, and whether this changed it. "Not now" never shortens a block that is for good."""
    now = timezone.now()
    user.block_set.filter(until__lte=now).delete()
    until = now + FOR_NOW if for_now else None
    subject = {"song_id": song, "artist_id": artist}
    held, is_new = user.block_set.get_or_create(
        **subject, defaults={"until": until, "made_at": now, "origin_id": origin}
    )
    if not is_new and held.until is None:
        if not for_now:
            confirm(held, origin)
        return held, False
    if not is_new:
        held.previous_until, held.until, held.made_at, held.origin_id = held.until, until, now, origin
        held.save()
    _announce(held)
    return held, True


def confirm(held: Block, origin: int | None) -> None:
    """It lasts until every import that held it is undone. Made by hand too, it outlives them all."""
    if origin:
        held.also_in.add(origin)
    else:
        Block.objects.filter(pk=held.pk).update(origin=None)


@transaction.atomic
def lift(held: Block) -> None:
    held.delete()
    _announce(held)


@transaction.atomic
def undo_block(held: Block) -> bool:
    """Lift the block. If it replaced a "not now" that has not lapsed, restore that one and return True."""
    _announce(held)
    if not held.previous_until or held.previous_until <= timezone.now():
        held.delete()
        return False
    held.until, held.made_at = held.previous_until, held.previous_until - FOR_NOW
    held.previous_until = held.origin = None
    held.save()
    held.also_in.clear()
    return True


@transaction.atomic
def lift_imported(origin: Import) -> None:
    others = Block.also_in.through.objects.filter(block=OuterRef("pk")).exclude(**{"import": origin})
    origin.block_set.filter(Exists(others)).update(origin=Subquery(others.values("import")[:1]))
    for held in origin.block_set.exclude(previous_until=None):
        undo_block(held)
    if one := origin.block_set.first():
        origin.block_set.all().delete()
        _announce(one)


def _announce(changed: Block) -> None:
    if changed.until is None:  # a new edition, or a playlist that is on its way would pass for this one
        Mix.objects.filter(user=changed.user_id).update(sent=False, edition=F("edition") + 1)
    announcements.context_changed(changed.user_id)
