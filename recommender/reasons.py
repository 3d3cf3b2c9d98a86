"""The engine's evidence for a song, in a listener's words."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from .engine.context import SCHEMA
from .engine.profiles.attributes import Trait
from .engine.query import Cause, Entry, Stage, Why
from .models import Song
from .phrases import TAG, kind_of_song, percent, situation

MOST_IN_A_REASON = 3

# For each cause, the first of its phrases whose blanks can all be filled.
CAUSES = {
    Why.HABIT: ["You have been playing it lately"],
    Why.OPENER: ["You often start with it"],
    Why.OWN_ORDER: ["You have played it after {anchor} before"],
    Why.ORDER: ["Goes well after {anchor}", "Goes with what you played last"],
    Why.ARTIST_JUST_PLAYED: ["More by an artist you just played"],
    Why.ARTIST_PLAYED: ["You often play this artist"],
    Why.ARTIST_LIKED: ["You like other songs by this artist"],
    Why.ARTIST_SONG_LIKED: ["You like another song by this artist"],
    Why.ARTIST_HEARD: ["By an artist you have played"],
    Why.RELATED: [
        "Goes with {liked_anchor}, which you like",
        "Goes with {anchor}",
        "Goes with songs that you know",
    ],
    Why.SIMILAR: ["Similar to {anchor}, says Last.fm"],
    Why.TASTE: ["{crowd} listeners with your taste like it", "Close to your taste"],
    Why.FRIEND: ["Your friend {friend} likes it"],
    Why.TRAITS: ["You like {kind}"],
    Why.SHARED_TAG: ["Tagged {tag}, like {anchor}"],
    Why.PROFILE: ["Fits your taste profile"],
    Why.STARS: ["You would probably rate it highly"],
    Why.STARS_IN_CONTEXT: ["You would probably rate it highly {when}"],
    Why.TRENDING: ["Played a lot here lately"],
    Why.POPULAR: ["Popular here"],
    Why.SONG_IN_CONTEXT: ["One of your songs {when}"],
    Why.ARTIST_IN_CONTEXT: ["You often play this artist {when}"],
    Why.POPULAR_IN_CONTEXT: ["Popular here {when}"],
    Why.SUITS_CONTEXT: ["Good for {activity}", "Suits {mood} mood"],
}


class Names(NamedTuple):
    songs: Mapping[int, Song]
    traits: Callable[[Iterable[Trait]], Mapping[str, str]]
    friends: Mapping[int, str]


def reasons(entry: Entry, names: Names) -> list[str]:
    """Why a song is on the list. No other listener is named, and no small number of them is counted."""
    anchor, traits = names.songs.get(entry.evidence.anchor), names.traits(entry.evidence.traits)
    crowd, average = entry.evidence.crowd, entry.evidence.average
    when = _when(entry.evidence.context)
    liked = f"{crowd} listeners with your taste like it" if crowd else "Listeners with your taste like it"
    own = []
    if entry.own_stars:
        own.append(f"You rated it {entry.own_stars} stars")
    elif entry.own_plays:
        times = {1: "once", 2: "twice"}.get(entry.own_plays, f"{entry.own_plays:,} times")
        own.append(f"You have played it {times}")
    match entry.stage:
        case Stage.BLEND:
            found = [said for cause in entry.evidence.causes if (said := _tell(cause, entry, names))]
            found = found or ([] if own else ["Something new to try"])
        case Stage.ALIKE:
            found = [said for cause in entry.evidence.causes if (said := _compare(cause, names))]
            found = list(dict.fromkeys(found)) or ["Liked by the same listeners"]
        case Stage.INTERSECTION:
            found = [f"{liked} {when}" if when else f"{liked}, and listen at moments like this"]
        case Stage.WIDER_CONTEXT | Stage.NEIGHBOURS:
            found = [f"{liked} {when}".strip()]
        case Stage.FAVOURITES:
            found = []
        case Stage.TOP_RATED:
            found = [
                f"Rated {average:.1f} on average by {crowd} listeners"
                if crowd
                else "Ranked by its ratings here"
            ]
        case Stage.PATTERNS:
            found = [
                f"{crowd} listeners like something of its sound or style, and listen at moments like this"
                if crowd
                else "Chosen for its sound or style"
            ]
        case Stage.INTERESTS:
            found = ["Fits your interests, or ones close to them"]
        case Stage.POPULAR_IN_CONTEXT:
            found = [f"Popular here {when or 'at moments like this'}"]
        case Stage.POPULAR:
            found = ["Popular here"]
        case Stage.PROFILE:
            found = [f"You like {kind_of_song(traits)} {when}".strip()] if traits else []
            found.append(f"Your taste profile gives it {percent(entry.evidence.chance)}")
        case Stage.CATALOGUE:
            found = ["From the catalogue, until there is more listening to go on"]
    if anchor:
        found.append(_tell(Cause(Why.RELATED, anchor=entry.evidence.anchor), entry, names))
    return found + own


def _tell(cause: Cause, entry: Entry, names: Names) -> str:
    blanks: dict[str, object] = {}
    if anchor := names.songs.get(cause.anchor):
        blanks["anchor"] = f"{anchor.title} by {anchor.credit}"
        if cause.anchor in entry.liked_anchors:
            blanks["liked_anchor"] = blanks["anchor"]
    if cause.crowd:
        blanks["crowd"] = cause.crowd
    if friend := names.friends.get(cause.friend):
        blanks["friend"] = friend
    if cause.traits:
        traits = names.traits(cause.traits)
        blanks["kind"], blanks["tag"] = kind_of_song(traits), next(iter(traits)).removeprefix(TAG)
    if cause.context:
        blanks |= _get_context_blanks(cause.context)
    for phrase in CAUSES[cause.why]:
        with suppress(KeyError):
            return phrase.format_map(blanks)
    return ""


def _compare(cause: Cause, names: Names) -> str:
    """What a song has in common with the one that it is said to be like."""
    match cause.why:
        case Why.SAME_ARTIST:
            return "By the same artist"
        case Why.SIMILAR:
            return "Similar, says Last.fm"
        case Why.PLAYED_TOGETHER:
            return "You have played them together more than once"
        case Why.TRAITS | Why.SHARED_TAG:
            return f"Both are {kind_of_song(names.traits(cause.traits))}"
        case Why.ORDER:
            return "Often follows it in people's listening"
    return "Liked by the same listeners"


@lru_cache(1_024)
def _get_context_blanks(context: int) -> dict[str, str]:
    blanks = {**SCHEMA.decode(context), "when": _when(context)}
    if mood := blanks.get("mood"):
        blanks["mood"] = f"an {mood}" if mood[0] in "aeiou" else f"a {mood}"
    return blanks


@lru_cache(1_024)
def _when(context: int) -> str:
    return situation(SCHEMA.decode(context), MOST_IN_A_REASON) if context else ""
