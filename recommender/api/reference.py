"""The OpenAPI schema, and a page that is made from it. Each is built once for each process."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiYamlRenderer

from .protocol import PREFIX
from .schema import ERRORS

Json = dict[str, Any]
_LIMITS = {
    "minimum": "from {:,}",
    "maximum": "to {:,}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
}


class Field(NamedTuple):
    name: str
    kind: SafeString
    required: bool
    description: SafeString


@cache
def document() -> Json:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call,no-any-return]


@cache
def _written(as_json: bool) -> bytes:
    renderer = OpenApiJsonRenderer() if as_json else OpenApiYamlRenderer()
    return renderer.render(document(), renderer_context={})


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    """YAML, or JSON for a client that asks for it."""
    as_json = "json" in request.GET.get("format", request.headers.get("Accept", ""))
    kind = "application/json" if as_json else "application/vnd.oai.openapi; charset=utf-8"
    return HttpResponse(_written(as_json), kind, headers={"Vary": "Accept"})


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "api/page.html", {"reference": _reference()})


@cache
def _reference() -> SafeString:
    groups = defaultdict(list)
    for path, operations in document()["paths"].items():
        for method, operation in operations.items():
            groups[operation["tags"][0]].append(_call(method, path, operation))
    schemas = document()["components"]["schemas"]
    # A call shows its own fields, so only the shapes inside other shapes need an entry.
    inner = set(re.findall(r"#shape-(\w+)", str([groups, *map(_shape, schemas.values())])))
    context = {
        "groups": dict(groups),
        "shapes": {name: _shape(schema) for name, schema in schemas.items() if name in inner},
        "error": _shape(schemas["Error"]),
        "errors": {status: _prose(text) for status, text in ERRORS.items()},
    }
    return render_to_string("api/reference.html", context)


def _call(method: str, path: str, operation: Json) -> Json:
    responses = operation["responses"]
    return {
        "method": method,
        "path": path.removeprefix(PREFIX),
        "description": _prose(operation.get("description", "")),
        "is_public": not any(operation.get("security", ())),
        "parameters": [
            _field(parameter["name"], parameter["schema"] | parameter, parameter.get("required", False))
            for parameter in operation.get("parameters", ())
            if parameter["in"] != "path"
        ],
        "takes": _content(operation.get("requestBody", {})),
        "gives": {status: _content(reply) for status, reply in responses.items() if status < "400"},
        "errors": [status for status in responses if status >= "400"],
    }


def _content(body: Json) -> Json:
    return {media: _shape(content["schema"]) for media, content in body.get("content", {}).items()}


def _shape(schema: Json) -> Json:
    """An object's fields, or else its kind."""
    if "$ref" in schema:
        schema = document()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    required, properties = schema.get("required", ()), schema.get("properties", {})
    fields = [_field(name, inner, name in required) for name, inner in properties.items()]
    return {"fields": fields, "kind": _kind(schema)}


def _field(name: str, schema: Json, required: bool) -> Field:
    # drf-spectacular repeats a choice's values in its description, as a list.
    description = re.sub(r"(?m)^\* .*\n?", "", schema.get("description", ""))
    return Field(name, _kind(schema), required, _prose(description))


def _kind(schema: Json) -> SafeString:
    if choices := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        text = " or ".join(dict.fromkeys(_kind(one) for one in choices if one.get("maxLength") != 0))
    elif "$ref" in schema:
        name = escape(schema["$ref"].rpartition("/")[2])
        text = f'<a href="#shape-{name}">{name}</a>'
    elif "enum" in schema:
        text = " | ".join(escape(value) for value in schema["enum"] if value not in (None, ""))
    elif "items" in schema:
        text = f"list of {_kind(schema['items'])}"
    elif isinstance(values := schema.get("additionalProperties"), dict):
        text = f"map of {_kind(values)}"
    else:
        text = escape(schema.get("type", "any"))
        text = escape(schema.get("format", text)) if text == "string" else text
    return mark_safe(", ".join([text, *_remarks(schema)]))


def _remarks(schema: Json) -> Iterator[str]:
    worth_telling = [key for key in _LIMITS if key in schema and abs(schema[key]) < 10**9]
    if worth_telling:
        yield " ".join(_LIMITS[key].format(schema[key]) for key in worth_telling)
    if schema.get("nullable"):
        yield "or null"
    if "default" in schema:
        yield f"default {escape(json.dumps(schema['default']))}"


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub("`(.+?)`", r"<code>\1</code>", escape(text)))
