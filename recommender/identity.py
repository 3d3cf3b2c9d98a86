"""When two spellings name the same artist, the same song, or versions of one song.

The keys are stored. A change to these rules needs a migration that applies them to stored spellings.
"""

import re
import unicodedata
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

_SAME_LETTERS = str.maketrans(
    {
        "ø": "o",
        "æ": "ae",
        "œ": "oe",
        "đ": "d",
        "ð": "d",
        "þ": "th",
        "ł": "l",
        "ı": "i",
        "ё": "е",
        "♯": "#",
        "$": "s",
    }
)
# In Latin and Greek people drop accents freely. Elsewhere a mark makes another letter: й, が.
_ACCENT = re.compile(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
_APOSTROPHE = re.compile(r"['’‘`´ʼ]")
_AND = re.compile(r"&|(?<=\s)\+(?=\s)")
_NOT_A_WORD = re.compile(r"(?<![a-z])#|[^\w#]|_")  # C# minor is not C minor
_SPACE_NOT_IN_NUMBER = re.compile(r"(?<!\d) | (?!\d)")  # 1.1 is not 11

_FEATURING = r"(?:featuring\s|feat\.|(?<!\d\s)ft[.\s])"  # not "50 ft. Queenie", nor "A Feat of Strength"
_WITH = r"with(?!\s(?:an?|the|me|my|myself|you|your|him|his|her|us|them|it|love|no)\b)"  # "(With His Song)"
_GUEST_IN_BRACKETS = re.compile(rf"\s*[(\[](?:featuring|feat|ft|{_WITH})[.\s][^)\]]*[)\]]?", re.I)
_GUEST_IN_TITLE = re.compile(rf"(?:\s-)?\s{_FEATURING}.+?(?=\s[(\[]|\s-\s|$)", re.I)
_GUEST_IN_ARTIST = re.compile(rf",?\s(?:{_FEATURING}|feat\s(?!&|and\s)).+", re.I)
_GUEST_MARKER = re.compile(r"^\W*(?:featuring|feat|ft|with)[.\s]+|[)\]]$", re.I)
_ARTIST_SEPARATOR = re.compile(r"\s?[,;•/]\s?|\s(?:[&+×]|and|x|with|vs\.?)\s", re.I)
_JOINERS = (", ", " & ", " x ", " with ", " vs ")  # one for each key that `_ARTIST_SEPARATOR` can give
MAX_SEPARATORS_IN_NAME = 3  # "Crosby, Stills, Nash & Young"
_ARTICLE = re.compile(r"^the\s+(?=\S)|,\s*the$", re.I)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")

_NOTE = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]|\s[-‐‑–—]\s((?:(?!\s[-‐‑–—]\s)[^(\[])*[^\s(\[])")
_DASHED_REMASTER = re.compile(
    r"(?<=\s-\s\d{4})\s-(?=\s(?:digital\s)?remaster)", re.I
)  # "… - 2004 - Remaster"
_SAME_RECORDING = re.compile(
    r"(?:\d{4}\W+)?(?:digital(?:ly)?\s)?\bre-?master(?:ed|ing)?\b(?:\W+(?:in\s)?\d{4})?(?:\s(?:version|edition))?"
    r"|^(?:\W*(?:(?:album|lp|explicit)\sversion|explicit|bonus\strack))+\W*$",
    re.I,
)
_OTHER_VERSION = re.compile(
    r"\b(?:live|(?:re-?)?mix(?:ed)?|rmx|edit|version|acoustic|unplugged|demo|instrumental|mono|stereo|dub"
    r"|sessions?|take \d+|rework|extended|re-?recorded|karaoke|a ?capp?ella|sped up|slowed)\b",
    re.I,
)


class Identity(NamedTuple):
    artist_name: str  # the main artist as spelled, without guests
    artist: str
    song: str
    work: int  # shared by the album, live and remixed versions


@lru_cache(maxsize=16_384)
def words(text: str) -> str:
    """The text in lower case, without accents or punctuation. A name that is all punctuation is kept."""
    letters = text.lower()
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", _APOSTROPHE.sub("", text)).casefold()
        letters = unicodedata.normalize("NFC", _ACCENT.sub("", letters))
    spaced = _NOT_A_WORD.sub(
        _separator, _AND.sub(" and ", _APOSTROPHE.sub("", letters)).translate(_SAME_LETTERS)
    )
    return " ".join(spaced.split()) or "".join(letters.split()) or text


def _separator(match: re.Match[str]) -> str:
    """Vowel signs and pictures are part of a name; the rest is punctuation."""
    category = unicodedata.category(match[0])
    if category == "Cf" or match[0] == "\ufe0f":  # invisible
        return ""
    return match[0] if category in ("Mn", "Mc", "So") else " "


def identify(artist: str, title: str) -> Identity:
    artist_name, artist_text = _main_artist(artist)
    bare = _GUEST_IN_TITLE.sub("", _GUEST_IN_BRACKETS.sub(_without_guest, title)) or title
    recording = _NOTE.sub(_without_remaster, _DASHED_REMASTER.sub("", bare)).strip() or bare
    work = _NOTE.sub(lambda note: "" if _OTHER_VERSION.search(note[0]) else note[0], recording) or recording
    return Identity(
        artist_name,
        digest(artist_text),
        digest(artist_text, _key(recording)),
        int(digest(artist_text, _key(work))[:15], 16),
    )


def list_joint_keys(artist: str, title: str) -> list[str]:
    """Return the song keys of "A & B", "A, B" and so on, if `artist` or `title` names A with a guest B."""
    if not (guest_text := _find_guests(artist, title)):
        return []
    identity = identify(artist, title)
    names = [identity.artist_name, *_ARTIST_SEPARATOR.split(guest_text)]
    joined = [
        *(f"{identity.artist_name}{joiner}{guest_text}" for joiner in _JOINERS),
        *(joiner.join(names) for joiner in _JOINERS),
        f"{', '.join(names[:-1])} & {names[-1]}",
    ]
    keys = (identify(name, title).song for name in dict.fromkeys(joined))
    return [key for key in keys if key != identity.song]


def list_main_artist_keys(artist: str, title: str) -> list[str]:
    """Return the song keys that `title` would have if `artist` ended at one of its separators."""
    separators = islice(_ARTIST_SEPARATOR.finditer(artist), MAX_SEPARATORS_IN_NAME + 1)
    return [
        identify(artist[: separator.start()], title).song for separator in separators if separator.start()
    ]


def is_joint_name(name: str, credit: str) -> bool:
    """Whether `name` is another artist, yet contains the main artist and the first guest of `credit`."""
    if not (guest_text := _find_guests(credit, "")):
        return False
    name_text, main_text = _main_artist(name)[1], _main_artist(credit)[1]
    guest_key = _main_artist(_ARTIST_SEPARATOR.split(guest_text)[0])[1]
    return name_text != main_text and main_text in name_text and guest_key in name_text


def _find_guests(artist: str, title: str) -> str:
    """Return the guests that `artist`, or else `title`, names, as one string."""
    for text, pattern in ((artist, _GUEST_IN_ARTIST), (title, _GUEST_IN_TITLE)):
        if note := _GUEST_IN_BRACKETS.search(text) or pattern.search(text):
            names_version = pattern is _GUEST_IN_TITLE and _OTHER_VERSION.search(note[0])  # "(feat. B Remix)"
            return "" if names_version else _GUEST_MARKER.sub("", note[0]).strip()
    return ""


def list_title_prefixes(title: str) -> list[str]:
    """Return each `prefix` for which `title` is "prefix (subtitle)", longest first."""
    starts = [match.start() for match in re.finditer(r" \(", title)] if title.endswith(")") else []
    return [title[:start] for start in reversed(starts) if start]


def digest(*texts: str) -> str:
    """A key of fixed length, so that no name is too long for an index."""
    return blake2b("\0".join(texts).encode(), digest_size=16).hexdigest()


@lru_cache(maxsize=16_384)
def _main_artist(artist: str) -> tuple[str, str]:
    name = _GUEST_IN_ARTIST.sub("", _GUEST_IN_BRACKETS.sub("", artist)).strip() or artist
    return name, _key(_ARTICLE.sub("", name) or name)


def _without_guest(note: re.Match[str]) -> str:
    """A note that also names a version stays whole: nothing marks where its guest ends."""
    return note[0] if _OTHER_VERSION.search(note[0]) else ""


def _without_remaster(note: re.Match[str]) -> str:
    rest, removed = _SAME_RECORDING.subn("", (note[1] or note[2] or "").strip())
    if not removed:
        return note[0]
    return f" ({rest})" if any(map(str.isalnum, rest)) else ""


def _key(text: str) -> str:
    return _SPACE_NOT_IN_NUMBER.sub("", words(_THOUSANDS.sub("", text)))
