"""Contexts and kinds of song, in a listener's words."""

from calendar import month_name
from collections.abc import Mapping
from datetime import datetime, timedelta

from .engine.context import SCHEMA, TIME_OF_HOUR, Context

# In the order in which they read best. A value's own phrase, or else the dimension's pattern.
_PHRASES: dict[str, dict[str, str] | str] = {
    "activity": "when {}",
    "mood": "feeling {}",
    "motion": {
        "stop": "at rest",
        "slow": "at a walking pace",
        "middle": "at a running pace",
        "fast": "at speed",
    },
    "location": "{}s",
    "weather": {
        "clear": "under clear skies",
        "cloudy": "under clouds",
        "rain": "in the rain",
        "snow": "in the snow",
    },
    "light": {
        "bright": "in bright light",
        "moderate": "in soft light",
        "dim": "in dim light",
        "dark": "in the dark",
    },
    "temperature": {"low": "in the cold", "moderate": "in mild air", "high": "in the heat"},
    "humidity": "in {} humidity",
    "time": {
        "morning": "in the morning",
        "afternoon": "in the afternoon",
        "evening": "in the evening",
        "night": "at night",
    },
    "day": {"weekday": "on weekdays", "weekend": "at weekends"},
    "month": {month: f"in {month_name[number]}" for number, month in enumerate(SCHEMA.values("month"), 1)},
}
# For a title, in the order in which they are said.
_FEELS = {
    "mood": {"happy": "happy", "calm": "calm", "sad": "blue", "energetic": "energetic"},
    "weather": {"clear": "clear", "cloudy": "cloudy", "rain": "rainy", "snow": "snowy"},
    "temperature": {"low": "cold", "high": "warm"},
}
_OCCASIONS = {
    "relaxing": "downtime",
    "working": "focus",
    "commuting": "commute",
    "driving": "drive",
    "exercising": "workout",
    "partying": "party",
    "sleeping": "wind-down",
}
_DAWN = timedelta(hours=TIME_OF_HOUR.index("morning"))
TAG = "tag:"  # begins the name of a profile's attribute that stands for a tag
_ADJECTIVES = {"medium": "mid-tempo", "moderate": "moderately loud"}


def situation(context: Context, most: int | None = None) -> str:
    """Such as "when working, in the rain"."""
    parts = [
        phrase.format(context[name]) if isinstance(phrase, str) else phrase[context[name]]
        for name, phrase in _PHRASES.items()
        if name in context
    ]
    text = ", ".join(parts[:most])
    return f"when {text}" if "mood" in context and "activity" not in context else text


def title(context: Context, stated: Context, local: datetime) -> str:
    """Such as "Rainy Tuesday evening drive". The small hours belong to the night before."""
    feels = [word for name, words in _FEELS.items() if (word := words.get(context.get(name, "")))][:2]
    if context["time"] in ("morning", "afternoon"):
        feels = ["sunny" if word == "clear" else word for word in feels]
    day = stated.get("day") or f"{local - _DAWN if context['time'] == 'night' else local:%A}"
    words = f"{', '.join(feels)} {day} {context['time']} {_OCCASIONS.get(context.get('activity', ''), '')}"
    return (words := words.strip())[0].upper() + words[1:]


def percent(chance: float) -> str:
    """Never 0% or 100%: a profile is not certain."""
    return f"{min(max(chance, 0.01), 0.99):.0%}"


def kind_of_song(given: Mapping[str, str]) -> str:
    """Such as "fast electronic songs from the 1990s when exercising", from attributes and their values."""
    adjectives = [
        _ADJECTIVES.get(given[name], given[name]) for name in ("loudness", "tempo") if name in given
    ]
    tags = {name.removeprefix(TAG): value for name, value in given.items() if name.startswith(TAG)}
    labels = ", ".join(tag if value == "yes" else f"non-{tag}" for tag, value in tags.items())
    words = " ".join([*adjectives, labels]).strip()
    decade = given.get("decade", "")
    era = decade and ("from before 1960" if decade == "pre-1960" else f"from the {decade}")
    noun = "songs" if words or era else "any song"
    return " ".join(filter(None, [words, noun, era, situation(given)]))
