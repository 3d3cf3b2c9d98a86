"""The names by which listeners and clients know a profile's attributes and their values."""

from collections.abc import Iterable

from recommender.engine.context import SCHEMA
from recommender.engine.features import BANDINGS
from recommender.engine.profiles.attributes import OTHER, Attribute, Kind, Trait
from recommender.models import Tag
from recommender.phrases import TAG
from recommender.prepared import Ids, Prepared

RELEVANT = "relevant"
UNNAMED = {-1: "unknown", OTHER: "other"}
NO_YES = ("no", "yes")

_NAMES = Prepared(Tag.objects.filter(pk__in=Ids("ids")).values_list("pk", "name"))


class Vocabulary:
    def __init__(self, attributes: Iterable[Attribute]) -> None:
        tags = {key for kind, key in attributes if kind == Kind.TAG}
        self._tags: dict[int, str] = dict(_NAMES(ids=tags)) if tags else {}

    def name(self, attribute: Attribute) -> str:
        match attribute.kind:
            case Kind.RELEVANCE:
                return RELEVANT
            case Kind.CONTEXT:
                return list(SCHEMA.dimensions)[attribute.key]
            case Kind.BAND:
                return BANDINGS[attribute.key].name
            case Kind.TAG:  # it may have been deleted since training
                return TAG + self._tags.get(attribute.key, f"#{attribute.key}").lower()

    def value(self, trait: Trait) -> str:
        if trait.value in UNNAMED:
            return UNNAMED[trait.value]
        match trait.attribute.kind:
            case Kind.CONTEXT:
                return SCHEMA.values(self.name(trait.attribute))[trait.value]
            case Kind.BAND:
                return BANDINGS[trait.attribute.key].labels[trait.value]
            case _:
                return NO_YES[trait.value]

    def spell(self, traits: Iterable[Trait]) -> dict[str, str]:
        return {self.name(trait.attribute): self.value(trait) for trait in traits}
