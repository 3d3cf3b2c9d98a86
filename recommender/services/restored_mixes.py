"""Restores mixes from musicrec's own export, and removes them when that import is undone."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from recommender.importers.records import Spelling
from recommender.models import Import, Mix, RestoredMix

from . import catalogue, mixes

DEFINITION_FIELDS = ("name", "schedule", *mixes.QUERY_FIELDS)


def _get_definition(mix: Mix) -> dict[str, Any]:
    return {name: getattr(mix, name) for name in DEFINITION_FIELDS}


def restore_mix(mix: Mix, spellings: Sequence[Spelling], origin: int) -> bool:
    """Save `mix` with the songs in `spellings`. Return False if its name is taken, and leave that mix."""
    link: dict[str, Any] = {"origin_id": origin, "defaults": {"definition": _get_definition(mix)}}
    if existing := Mix.objects.filter(user=mix.user_id, name=mix.name).first():
        if existing.restorations.exists():
            RestoredMix.objects.get_or_create(mix=existing, **link)
        return False
    mixes.save(mix)
    RestoredMix.objects.get_or_create(mix=mix, **link)
    row, now = Mix.objects.filter(pk=mix.pk), timezone.now()
    if spellings:
        resolved = catalogue.songs_meant(spellings, mix.user)
        song_ids = list(dict.fromkeys(resolved[spelling].song for spelling in spellings))
        row.update(song_ids=song_ids[: mix.size], refresh_at=now + mixes.PERIODS[mix.schedule])
    elif len(mix.song_ids) < mix.size:  # no snapshot has been trained on the imported history yet
        row.update(refresh_at=now + mixes.RETRY_AFTER)
    return True


@transaction.atomic
def remove_restored_mixes(origin: Import) -> None:
    """Delete the unedited mixes of `origin`. One that another import contains takes that definition."""
    for link in origin.restoredmix_set.select_related("mix"):
        mix = link.mix
        link.delete()
        if _get_definition(mix) != link.definition:
            continue
        if successor := mix.restorations.order_by("pk").first():
            vars(mix).update(successor.definition)
            mixes.save(mix)
        else:
            mix.delete()
