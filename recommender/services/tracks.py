"""The Million Song Dataset's ids, and the arrays that are kept under them."""

from collections.abc import Collection, Sequence

from recommender import bulk
from recommender.models import MsdId, Similars, Timbre


def songs_of(ids: Collection[str]) -> dict[str, int]:
    """The song of each track id or song id that is known."""
    return dict(MsdId.objects.filter(pk__in=bulk.among(ids)).values_list("pk", "song"))


def add_ids(offers: Sequence[tuple[int, Collection[str]]]) -> list[bool]:
    """Says which offers had a new id. An id stays with the song that had it first."""
    known = songs_of({msd_id for _, ids in offers for msd_id in ids if msd_id})
    new: dict[str, int] = {}
    useful = []
    for song, ids in offers:
        missing = {msd_id: song for msd_id in ids if msd_id and msd_id not in known and msd_id not in new}
        new |= missing
        useful.append(bool(missing))
    bulk.insert(MsdId, ["id", "song"], sorted(new.items()))
    return useful


def add_arrays(model: type[Similars | Timbre], offers: Sequence[tuple[str, bytes]]) -> list[bool]:
    """Says which offers were the first for their track."""
    first = {track: place for place, (track, packed) in reversed(list(enumerate(offers))) if track and packed}
    known = set(model._default_manager.filter(pk__in=bulk.among(first)).values_list("pk", flat=True))
    new = {place for track, place in first.items() if track not in known}
    bulk.insert(model, ["track", "packed"], sorted(offers[place] for place in new))
    return [place in new for place in range(len(offers))]
