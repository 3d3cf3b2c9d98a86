"""Stores HetRec 2011: artists, their tags, and its listeners' totals and friends. It names no songs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Max

from recommender import bulk
from recommender.importers.members import Member
from recommender.importers.records import Rejected, UnreadableFileError
from recommender.importers.sets import hetrec
from recommender.importers.sets.kinds import Kind
from recommender.importers.sets.lines import Total
from recommender.importers.table.cells import MAX_PLAYS, shown
from recommender.importers.tags import TagName, describing
from recommender.models import Artist, ArtistTag, ArtistTotal, Friendship

from . import catalogue, history, reference_sets, tags
from .reports import Report

BATCH = 5_000
LEFT_OUT = "tag is noise, or not among the artist's strongest"


class HetRecImport:
    """Takes the files in the order of their kinds, since the later ones name artists and tags by number."""

    def __init__(self) -> None:
        self._artists: dict[str, tuple[int, str]] = {}  # our id, and the name
        self._tags: dict[str, str] = {}

    def add(self, member: Member, kind: Kind, report: Report) -> None:
        if kind in (Kind.HETREC_PLAYS, Kind.HETREC_TAGGINGS) and not self._artists:
            raise UnreadableFileError("It names artists by number. Give HetRec's artists.dat along with it.")
        if kind is Kind.HETREC_TAGGINGS and not self._tags:
            raise UnreadableFileError("It names tags by number. Give HetRec's tags.dat along with it.")
        stores: dict[Kind, Callable[[list[Any], Report], None]] = {
            Kind.HETREC_ARTISTS: self._add_artists,
            Kind.HETREC_TAGS: lambda rows, report: self._tags.update(rows),
            Kind.HETREC_PLAYS: self._add_totals,
            Kind.HETREC_TAGGINGS: self._add_taggings,
            Kind.HETREC_FRIENDS: _add_friends,
        }
        own = Report()
        stores[kind](list(own.accepted(hetrec.read(member, kind))), own)
        report.include(own, member.name)

    def _add_artists(self, rows: list[hetrec.Named], report: Report) -> None:
        for batch in bulk.batches(rows, BATCH):
            newest = Artist.objects.aggregate(id=Max("pk", default=0))["id"]
            ids = catalogue.artists_named([row.name for row in batch])
            report.count(_firsts(ids, [pk for pk in ids if pk <= newest]))
            self._artists |= {row.id: (pk, row.name) for row, pk in zip(batch, ids, strict=True)}

    def _is_known(self, row: int, artist: str, report: Report) -> bool:
        if artist not in self._artists:
            report.reject(Rejected(row, "unknown artist", f"artists.dat has no artist {shown(artist)}."))
        return artist in self._artists

    def _add_totals(self, rows: list[Total], report: Report) -> None:
        rows = [row for row in rows if self._is_known(row.row, row.played, report)]
        users = _listeners(row.user for row in rows)
        keys = [(users[row.user], self._artists[row.played][0]) for row in rows]
        sums: Counter[tuple[int, int]] = Counter()  # two of its artists may be one here
        for key, row in zip(keys, rows, strict=True):
            sums[key] = min(sums[key] + row.plays, MAX_PLAYS)
        totals = ArtistTotal.objects.filter(user__reference_set__name=reference_sets.HETREC)
        stored = {row[:2]: row[2:] for row in totals.values_list("user", "artist", "pk", "plays")}
        changed = {key: plays for key, plays in sums.items() if key not in stored or stored[key][1] != plays}
        for batch in bulk.batches(changed, BATCH):
            with history.editing(listeners := {user for user, _ in batch}):
                bulk.update(
                    ArtistTotal, ["plays"], {stored[k][0]: [changed[k]] for k in batch if k in stored}
                )
                bulk.insert(ArtistTotal, ["user", "artist", "plays"], [(*key, changed[key]) for key in batch])
                reference_sets.revise(listeners)
        report.count(key in changed for key in keys)

    def _add_taggings(self, rows: list[hetrec.Tagging], report: Report) -> None:
        """A tag's weight is the number of listeners who gave it, as a share of the artist's commonest."""
        given: defaultdict[int, dict[str, tuple[TagName, list[hetrec.Tagging]]]] = defaultdict(dict)
        for row in rows:
            if self._is_known(row.row, row.artist, report):
                artist, name = self._artists[row.artist]
                if row.tag not in self._tags:
                    report.reject(Rejected(row.row, "unknown tag", f"tags.dat has no tag {shown(row.tag)}."))
                elif tag := describing(self._tags[row.tag], name):
                    given[artist].setdefault(tag.key, (tag, []))[1].append(row)
                else:
                    self._leave_out(row, report)
        for artists in bulk.batches(given, BATCH // tags.MOST_TAGS):
            offers, sources = [], []
            for artist in artists:
                taggers = {key: len({row.user for row in rows}) for key, (_, rows) in given[artist].items()}
                most = max(taggers.values())
                for key, (tag, taggings) in given[artist].items():
                    offers.append((artist, ((tag.name, taggers[key] / most),)))
                    sources.append((artist, key, taggings))
            useful = tags.tag_artists(offers)
            kept = set(ArtistTag.objects.filter(artist__in=artists).values_list("artist", "tag__key"))
            for (artist, key, taggings), is_new in zip(sources, useful, strict=True):
                if (artist, key) in kept:
                    report.count([is_new] * len(taggings))
                else:
                    for row in taggings:
                        self._leave_out(row, report)

    def _leave_out(self, row: hetrec.Tagging, report: Report) -> None:
        detail = f"{shown(self._tags[row.tag])} on {self._artists[row.artist][1]}"
        report.reject(Rejected(row.row, LEFT_OUT, detail))


def _add_friends(rows: list[hetrec.Friends], report: Report) -> None:
    users = _listeners(user for row in rows for user in row)
    pairs = [(users[row.user], users[row.friend]) for row in rows]
    friendships = Friendship.objects.filter(user__reference_set__name=reference_sets.HETREC)
    is_new = _firsts(pairs, friendships.values_list("user", "friend"))
    for batch in bulk.batches((pair for pair, new in zip(pairs, is_new, strict=True) if new), BATCH):
        with history.editing(listeners := {user for user, _ in batch}):
            bulk.insert(Friendship, ["user", "friend"], batch)
            reference_sets.revise(listeners)
    report.count(is_new)


def _listeners(ids: Iterable[str]) -> dict[str, int]:
    return {own_id: user.pk for own_id, user in reference_sets.listeners(reference_sets.HETREC, ids).items()}


def _firsts(keys: Iterable[Any], stored: Iterable[Any]) -> list[bool]:
    """For each key, whether it is neither stored nor a repeat."""
    seen, flags = set(stored), []
    for key in keys:
        flags.append(key not in seen)
        seen.add(key)
    return flags
