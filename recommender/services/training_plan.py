"""The steps of a training run: first those that read the database, then the engine's."""

from datetime import datetime, timedelta
from typing import Any, Final, Literal, NamedTuple

from django.conf import settings

from recommender import bulk, training_files
from recommender.engine.dataset import Dataset
from recommender.engine.parameters import DEFAULTS, Parameters
from recommender.engine.plan import Step, in_blocks, perform, view
from recommender.engine.scope import News, Scope, blocks_for
from recommender.engine.training import Plan
from recommender.models import ArtistTotal, Song, TrainingRun
from recommender.selectors import dataset, diaries, timbre
from recommender.selectors.ledger import Ledger, Roster
from recommender.snapshots import Published

LEDGER: Final = "ledger"
SURVEY: Final = "survey"
SNAPSHOT: Final = "snapshot"
LONGEST_DRIFT = timedelta(days=1)  # then the slow models are fitted again, and forget what was deleted


class Survey(NamedTuple):
    data: Dataset
    scope: Scope


class Steps:
    """Every worker draws up the same ones. Those after the survey depend on what it found."""

    def __init__(self, run: TrainingRun, threads: int) -> None:
        self._run, self._threads = run, threads
        self._previous = view(lambda kept: kept and kept.snapshot, self._kept(SNAPSHOT))
        roster = Step("roster", Roster.read)
        blocks = in_blocks(LEDGER, blocks_for(run.size), Ledger.read, roster, self._kept(LEDGER))
        self._ledger = Step(LEDGER, Ledger.join, roster, blocks)
        # After the roster, so that it has every song that the listens name.
        songs = Step("songs", lambda roster: dataset.songs_alone(), roster, effort=3)
        self.survey = Step(SURVEY, self._survey, songs, self._ledger)

    def snapshot(self, scope: Scope) -> Step[Published]:
        data, roster = self.survey["data"], self._ledger["roster"]
        trained = Plan(data, _parameters(), scope, self._previous, self._threads).snapshot(
            view(timbre.source)
        )
        written = Step("diaries", diaries.of_everyone, self._ledger, data["reference_ids"])
        versions = roster["revisions"], self._run.fingerprint, roster["last_listen"]
        return Step(SNAPSHOT, Published, trained, *versions, written)

    def _kept(self, part: Literal["snapshot", "ledger"]) -> Step[Any]:
        return view(lambda: None if self._run.from_scratch else training_files.kept(part))

    def _survey(self, songs: Dataset, ledger: Ledger) -> Survey:
        data, news = dataset.with_listening(songs, ledger), None
        last = TrainingRun.objects.published().first()
        if last and not has_drifted_long(last, self._run.started_at):
            by_artist = ArtistTotal.objects.filter(user__in=bulk.among(ledger.changed_ids.tolist())).count()
            changed = Song.objects.filter(changed_at__gte=last.started_at).count()
            news = News(ledger.changed_ids, ledger.changes + by_artist, changed)
        return Survey(data, Scope.of(data, _parameters(), perform(self._previous), news))


def has_drifted_long(run: TrainingRun, now: datetime) -> bool:
    return bool(run.drifting_since and now - run.drifting_since > LONGEST_DRIFT)


def _parameters() -> Parameters:
    return DEFAULTS._replace(learns_weights=not settings.DEMO)  # simulated listeners teach nothing


def summary(survey: Survey, published: Published) -> str:
    data, snapshot = survey.data, published.snapshot
    done = f"{len(snapshot.segments)} context segments selected"
    if survey.scope.refreshes:
        done = f"refreshed for the {len(survey.scope.listener_ids):,} who changed"
    return (
        f"{len(data.listener_ids):,} listeners, {len(data.catalogue.ids):,} songs, "
        f"{len(data.ratings.records):,} ratings, {len(data.plays.records):,} listens and totals; "
        f"{done}, {snapshot.profiles.learned:,} profiles learned, "
        f"weights from {snapshot.weights.questions:,} held-out questions"
    )
