"""A serializer's output, for the calls where the time that it takes would show."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from rest_framework import serializers


def shaper(field: serializers.Field[Any, Any, Any, Any]) -> Callable[[Any], Any]:
    """What `to_representation` does for plain attributes, with the fields looked through only once."""
    if isinstance(field, serializers.ListSerializer) and field.child is not None:
        each = shaper(field.child)
        return lambda items: [each(item) for item in items]
    if not isinstance(field, serializers.Serializer):
        return field.to_representation
    parts = [(name, attrgetter(str(part.source)), shaper(part)) for name, part in field.fields.items()]
    return lambda item: {
        name: None if (value := read(item)) is None else shape(value) for name, read, shape in parts
    }
