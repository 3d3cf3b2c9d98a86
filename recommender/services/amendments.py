"""A listener's corrections of their own plays and ratings. No import, and no undoing of one, reverts them."""

from copy import copy
from datetime import UTC, datetime

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from recommender.contexts import pack, unpack
from recommender.engine.context import Context
from recommender.importers.records import Spelling
from recommender.models import FormerReport, Listen, ListenReport, Rating
from recommender.models.listening import Timed

from . import catalogue, history, listens, ratings, retractions

_REPORTED = ("source", "started_at", "skipped", "played_seconds", "lasted_seconds")
_ACCOUNT = ("context", *(field.name for field in Timed._meta.fields))


def correct_listen(
    listen: Listen,
    *,
    song: int | Spelling | None = None,
    listened_at: datetime | None = None,
    context: Context | None = None,
    skipped: bool | None = None,
) -> Listen:
    """Change what is given. A time without a zone is on the play's own clock.

    The listener becomes the play's only source. What the others said is kept, to know it when it comes again.
    """
    with history.editing([listen.user_id]) as edit:
        before = _afresh(listen)
        after = copy(before)
        if listened_at:
            _move(after, listened_at)
        if song:
            after.song_id = song if isinstance(song, int) else catalogue.add(song, before.user)[0].pk
        if context is not None:
            after.context = pack(context)
        if skipped is not None and skipped != after.skipped:
            after.skipped = skipped
            if listens.is_skip(skipped, after.played_seconds) != skipped:
                after.played_seconds = None
        if all(getattr(before, name) == getattr(after, name) for name in ("song_id", *_ACCOUNT)):
            return after
        twins = Listen.objects.filter(user=after.user_id, song=after.song_id, started_at=after.started_at)
        if twins.exclude(pk=after.pk).exists():
            raise ValidationError("You have a play of that song at that time already. Delete one of the two.")
        after.save()
        _set_aside(before.reports.all(), before.song_id, after)
        account = {name: getattr(after, name) for name in _ACCOUNT}
        ListenReport.objects.create(listen=after, source=ListenReport.CORRECTION, **account)
        edit.mark_stale(after.user_id, before.song_id)
        edit.mark_stale(after.user_id, after.song_id)
    return after


def _afresh[Fact: (Listen, Rating)](fact: Fact) -> Fact:
    """As it is now that the listener is locked."""
    if found := type(fact).objects.filter(pk=fact.pk).first():
        return found
    raise ValidationError("It has just been deleted.")


def _move(listen: Listen, at: datetime) -> None:
    if not at.tzinfo:
        at = at.replace(tzinfo=listen.local_start.tzinfo)
    elif (offset := history.local_offset(at)) is not None:
        listen.utc_offset = offset
    if reason := history.implausible(at.timestamp()):
        raise ValidationError({"listened_at": f"That is a {reason}."})
    listen.started_at = datetime.fromtimestamp(int(at.timestamp()), UTC)


def _set_aside(reports: QuerySet[ListenReport], song: int, corrected: Listen) -> None:
    FormerReport.objects.bulk_create(
        FormerReport(listen=corrected, user_id=corrected.user_id, song_id=song, **said)
        for said in reports.values(*_REPORTED).distinct()
    )
    reports.delete()


def absorb(corrected: Listen, twin: Listen) -> None:
    """Take away a listen that is the corrected one as others had it. Within `history.editing`."""
    _set_aside(twin.reports.all(), twin.song_id, corrected)
    twin.former_reports.update(listen=corrected)
    twin.delete()


def restore_correction(former: FormerReport, *, song: int, started_at: datetime) -> bool:
    """From an export: what a source said of the restored play of this song and time. Says if that is new.

    If the play is here as the source had it, it is corrected, and then outlasts the export's import.
    """
    with history.editing([former.user_id]) as edit:
        reports = ListenReport.objects.filter(listen__user=former.user_id)
        own = reports.filter(listen__song=song, source=ListenReport.CORRECTION, started_at=started_at).first()
        if not own:
            return False
        former.listen = listen = own.listen
        said = {"source": former.source, "started_at": former.started_at}
        if listen.former_reports.filter(song=former.song_id, **said).exists():
            return False
        as_it_was = reports.filter(listen__song=former.song_id, **said).exclude(origin=own.origin_id or 0)
        if not (found := as_it_was.exclude(pk=own.pk).first()):
            former.save()
            return True
        if found.listen != listen:
            absorb(listen, found.listen)
        _set_aside(listen.reports.exclude(pk=own.pk), song, listen)
        Listen.objects.filter(pk=listen.pk).update(**{name: getattr(own, name) for name in _ACCOUNT})
        listen.reports.update(origin=None)
        edit.mark_stale(former.user_id, former.song_id)
        edit.mark_stale(former.user_id, song)
    return True


def correct_rating(
    rating: Rating, *, source: str, stars: int | None = None, context: Context | None = None
) -> Rating:
    """Change what is given. The rating is then as new as one made now."""
    with history.editing([rating.user_id]):
        rating = _afresh(rating)
        stars, stated = stars or rating.stars, rating.context if context is None else pack(context)
        if (stars, stated) == (rating.stars, rating.context):
            return rating
        if stated != rating.context:
            _restate(rating, stated, source)
        return ratings.rate(
            user=rating.user, song=rating.song_id, stars=stars, context=unpack(stated), source=source
        )[0]


def _restate(rating: Rating, context: str, source: str) -> None:
    if Rating.objects.filter(user=rating.user_id, song=rating.song_id, context=context).exists():
        advice = "You have rated this song in that context already. Change that rating instead."
        raise ValidationError({"context": advice})
    retractions.record_deleted_ratings([rating.pk])
    rating.formers.all().delete()  # what other sources said was about the other context
    rating.context, rating.source, rating.origin = context, source, None
    rating.save()
