"""What suits an activity or mood before anyone's history says so. The table is a judgement, not a measure."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Flags, Floats, Longs, Rows, best, look_up, owners, sum_by
from ..context import Schema
from ..features import SongFeatures

CHART_LENGTH = 300
TEMPO_WEIGHT, LOUDNESS_WEIGHT = 0.5, 0.25  # against 1 for a telling tag
OVERRULED_DRIVE = 0.25  # the share left to tempo and loudness where tags disagree: hard rock can be slow


class Cue(NamedTuple):
    """Tags are given by their keys: lower case, without spaces or punctuation."""

    drive: float  # from -1 for slow and quiet to 1 for fast and loud
    suiting: str
    jarring: str


_CALM = "ambient chillout chill mellow calm relax relaxing downtempo acoustic soft piano quiet dreamy lounge"
_HARSH = "metal heavymetal thrashmetal deathmetal metalcore hardcore punk punkrock hardrock aggressive noise"
_LIVELY = "energetic energy upbeat dance house techno trance drumandbass edm eurodance disco"
_SOMBRE = "sad melancholy melancholic depressing ballad slow slowcore sadcore"

CUES = {
    ("activity", "relaxing"): Cue(
        -0.8,
        f"{_CALM} jazz folk bossanova soul triphop easylistening reggae classical",
        f"{_HARSH} {_LIVELY}",
    ),
    ("activity", "working"): Cue(
        -0.3,
        "instrumental ambient classical piano postrock lofi idm minimal soundtrack jazz study focus",
        f"{_HARSH} party rap comedy",
    ),
    ("activity", "commuting"): Cue(
        0.2, "indie indiepop indierock pop hiphop alternative", "sleep drone lullaby"
    ),
    ("activity", "driving"): Cue(
        0.5,
        "driving roadtrip rock classicrock hardrock synthwave country upbeat",
        "sleep drone lullaby ambient",
    ),
    ("activity", "exercising"): Cue(
        1,
        f"{_LIVELY} {_HARSH} workout gym running hiphop rap electro",
        f"{_CALM} {_SOMBRE} classical folk sleep",
    ),
    ("activity", "partying"): Cue(
        0.7,
        f"{_LIVELY} party club funk pop hiphop reggaeton latin dancehall",
        f"{_CALM} {_SOMBRE} classical sleep",
    ),
    ("activity", "sleeping"): Cue(
        -1,
        f"{_CALM} sleep lullaby drone newage classical instrumental",
        f"{_HARSH} {_LIVELY} rock rap hiphop party",
    ),
    ("mood", "happy"): Cue(
        0.4,
        "happy feelgood fun upbeat summer uplifting cheerful funk disco ska reggae pop",
        f"{_SOMBRE} dark doommetal",
    ),
    ("mood", "calm"): Cue(-1, f"{_CALM} folk classical jazz easylistening", f"{_HARSH} {_LIVELY}"),
    ("mood", "sad"): Cue(
        -0.7, f"{_SOMBRE} blues emotional singersongwriter dark", f"{_LIVELY} happy feelgood fun party"
    ),
    ("mood", "energetic"): Cue(1, f"{_LIVELY} {_HARSH} rock workout", f"{_CALM} {_SOMBRE} sleep"),
}
CUE_TAGS = frozenset(tag for cue in CUES.values() for tag in f"{cue.suiting} {cue.jarring}".split())


class Cues(NamedTuple):
    values: Longs  # each a context of one dimension
    suitability: Floats  # value × song, from -1 to 1
    charts: Rows  # value × song, best first
    strictness: Floats  # by value, from 0 to 1: how much it matters that a song suits it
    is_assessed: Flags  # by song: it has a tempo, a loudness, or a tag that some cue names

    @classmethod
    def train(cls, schema: Schema, features: SongFeatures, tag_ids: Mapping[str, int], fans: Floats) -> Self:
        cues = {
            schema.encode({dimension: value}): cue
            for (dimension, value), cue in CUES.items()
            if len(features.described) and value in schema.dimensions.get(dimension, ())
        }
        _, tempo, loudness = np.where(features.bands < 0, 0, features.bands - 1)
        drive = TEMPO_WEIGHT * tempo + LOUDNESS_WEIGHT * loudness
        tags, holders = features.tags, owners(features.tags.starts)
        suitability, charts = np.empty((len(cues), len(fans)), np.float32), []
        for row, cue in zip(suitability, cues.values(), strict=True):
            signs = np.zeros(max(tag_ids.values(), default=0) + 1)
            for sign, keys in ((1, cue.suiting), (-1, cue.jarring)):
                signs[[tag_ids[key] for key in keys.split() if key in tag_ids]] = sign
            said = sum_by(holders, tags.values * look_up(signs, tags.columns), len(fans))
            by_drive = cue.drive * drive
            row[:] = np.tanh(0.7 * said + 1.5 * by_drive * np.where(said * by_drive < 0, OVERRULED_DRIVE, 1))
            suiting = np.flatnonzero(row > 0)
            top = suiting[best(row[suiting] * np.log(3 + fans[suiting]), CHART_LENGTH)]
            charts.append(Rows.single(top, row[top]))
        is_assessed = (features.bands[1:] >= 0).any(axis=0)
        is_assessed[holders[np.isin(tags.columns, [tag_ids[key] for key in CUE_TAGS & tag_ids.keys()])]] = (
            True
        )
        strictness = np.array([abs(cue.drive) for cue in cues.values()], np.float32)
        return cls(np.array(list(cues), np.int64), suitability, Rows.stack(charts), strictness, is_assessed)
