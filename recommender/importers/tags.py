"""When two tags are one, and which tags say nothing about the music."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from .records import MAX_TAG_LENGTH

# Other hyphens become spaces, but these names read wrongly without theirs.
_HYPHENATED = """alt-country c-pop d-beat doo-wop g-funk hi-nrg j-pop j-rock k-pop lo-fi p-funk post-grunge
post-hardcore post-metal post-punk post-rock"""
# The name to show, and spellings that differ from it by more than case, accents, spaces or punctuation.
_USUAL_NAMES = {
    "hip hop": [],
    "trip hop": [],
    "r&b": ["rnb", "rb", "rhythm and blues", "rhythm n blues"],
    "rock and roll": ["rock n roll"],
    "drum and bass": ["drum n bass", "dnb", "d&b"],
    "singer songwriter": ["singer songwriters"],
    "female vocalists": ["female vocalist", "female vocals", "female vocal"],
    "male vocalists": ["male vocalist", "male vocals", "male vocal"],
    "cover": ["covers"],
    "soundtrack": ["soundtracks", "ost"],
    "00s": ["2000s"],
    "10s": ["2010s"],
    **{name: [] for name in _HYPHENATED.split()},
} | {f"{decade}s": [f"19{decade}s"] for decade in range(30, 100, 10)}

_NOISE = re.compile(
    # Anywhere in a tag: verdicts, and notes on the tagger's own life.
    r"\b(?:fav(?:ou?rit\w*|es?|s)?|awesome\w*|amazing|best|brilliant|excellent|fantastic|genius|masterpieces?"
    r"|perfect|guilty pleasures?|seen|heard on|check out|to (?:buy|listen)|my"
    r"|i (?:\w+ )?(?:own|love|like|want)"
    r"|loved? (?:it|this|at first)|(?:good|great|nice|cool) (?:songs?|tracks?|stuff|music|bands?)"
    r"|\d+ (?:stars?|of 10))\b"
    # Only as the whole tag, since "cool jazz" and "love songs" do describe music.
    r"|^(?:love[ds]?|lovely|like[ds]?|good|great|nice|cool|beautiful|hot|sweet|wow|legends?|memories|owned"
    r"|music|songs?|tracks?|albums?|artists?|all|other|misc|unknown|spotify|pandora|last\.? ?fm|\d{4}|<3+)$"
)
_NOT_IN_KEY = re.compile(r"[\s!-/:-@\[-`{-~‐-‧´]|(?<=[a-z])[\u0300-\u036f]+")
_BETWEEN_WORDS = re.compile(r"[\s\x00-\x1f\ud800-\udfff_‐-—-]+")


class TagName(NamedTuple):
    key: str  # equal for the spellings of one tag
    name: str


def _key(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().replace("&", "and")
    return _NOT_IN_KEY.sub("", letters)[:MAX_TAG_LENGTH]


_USUAL = {
    _key(spelling): TagName(_key(name), name)
    for name, others in _USUAL_NAMES.items()
    for spelling in (name, *others)
}


def normalise(text: str) -> TagName:
    name = _BETWEEN_WORDS.sub(" ", text.casefold()).strip()
    key = _key(name)
    return _USUAL.get(key) or TagName(key, name)


def describing(text: str, artist: str) -> TagName | None:
    """The tag, unless it is noise or the name of the artist that it is put on."""
    tag = _unless_noise(text)
    return tag if tag and tag.key not in _own_names(artist) else None


@lru_cache(2**16)
def _unless_noise(text: str) -> TagName | None:
    tag = normalise(text)
    return tag if tag.key and len(tag.name) <= MAX_TAG_LENGTH and not _NOISE.search(tag.name) else None


@lru_cache(2**10)
def _own_names(artist: str) -> tuple[str, str]:
    bare = _key(artist.casefold().removeprefix("the "))
    return bare, f"the{bare}"
