"""What all endpoints share: parsing, paging and the shape of an error."""

import json
from collections.abc import Iterator
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, ValidationError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, pagination, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.json import strict_constant

from accounts.serializers import JSONObject
from accounts.throttling import WINDOW, TooManyAttemptsError

PREFIX = "/api/v1/"
MOST_FIELDS_REPORTED = 20


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        try:
            text = stream.read().decode("utf-8-sig")
            return json.loads(text, object_hook=JSONObject, parse_constant=strict_constant)
        except ValueError as error:
            raise exceptions.ParseError(f"This is not JSON in UTF-8. {error}") from None
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deeply.") from None


class Pagination(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1_000
    page_query_description = "Which page, from 1."
    page_size_query_description = f"Rows to a page. More than {max_page_size:,} gives that many."
    invalid_page_message = "There is no such page. Follow `next` until it is null."

    def get_page_number(self, request: Request, paginator: Any) -> int:
        return _positive(request, self.page_query_param, 1)

    def get_page_size(self, request: Request) -> int:
        return min(_positive(request, self.page_size_query_param, self.page_size), self.max_page_size)

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        parameters = super().get_schema_operation_parameters(view)
        return [
            parameter | {"schema": {"type": "integer", "minimum": 1, "default": default}}
            for parameter, default in zip(parameters, (1, self.page_size), strict=True)
        ]

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        link = {"type": "string", "nullable": True, "description": "The address of that page."}
        parts = {"count": {"type": "integer"}, "next": link, "previous": link, "results": schema}
        return {"type": "object", "required": list(parts), "properties": parts}


def _positive(request: Request, name: str, default: int) -> int:
    try:
        return int(
            serializers.IntegerField(min_value=1).run_validation(request.query_params.get(name, default))
        )
    except exceptions.ValidationError:
        raise exceptions.ValidationError({name: "Use a whole number from 1."}) from None


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"
    default_detail = f"A request may hold at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB."


def describe_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"code", "detail", "fields"}`, with fields named by their path: `2.context.mood`."""
    from rest_framework.views import exception_handler  # which reads the settings that name this module

    if isinstance(error, RequestDataTooBig):
        error = TooLarge()
    elif isinstance(error, TooManyAttemptsError):
        error = exceptions.Throttled(detail=error.message)
        error.wait = WINDOW.seconds  # type: ignore[attr-defined]
    elif isinstance(error, ValidationError):  # a service's
        error = exceptions.ValidationError(serializers.as_serializer_error(error))
    elif isinstance(error, exceptions.UnsupportedMediaType):
        error = exceptions.UnsupportedMediaType("", "Send JSON, with Content-Type: application/json.")
    if (response := exception_handler(error, context)) is None:
        return None
    if isinstance(error, exceptions.ValidationError):
        fields = dict(list(_by_path(error.detail, ()))[:MOST_FIELDS_REPORTED])
        detail = " ".join(f"{path}: {message}" for path, message in fields.items())
        response.data = _body("invalid", detail, fields)
    else:
        response.data = _body(response.data["detail"].code, response.data["detail"], {})
    return response


def _body(code: str, detail: str, fields: dict[str, str]) -> dict[str, Any]:
    # A detail may quote the client, whose text may not be valid Unicode.
    return {"code": code, "detail": detail.encode(errors="replace").decode(), "fields": fields}


def failure(status: int, code: str, detail: str) -> JsonResponse:
    """For an error that no endpoint catches."""
    return JsonResponse(_body(code, detail, {}), status=status)


def _by_path(detail: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        # A key may be the client's own: `repr` escapes what could not be sent back.
        for key, inner in detail.items():
            yield from _by_path(
                inner, path if key == "non_field_errors" else (*path, repr(str(key)[:100])[1:-1])
            )
    elif isinstance(detail, str):
        yield ".".join(path) or "body", detail
    elif detail and isinstance(detail[0], str):
        yield from _by_path(" ".join(detail), path)
    else:
        yield from _by_path(dict(enumerate(detail)), path)


@csrf_exempt
def unknown_endpoint(request: HttpRequest) -> JsonResponse:
    """In place of a redirect, which would turn a POST into a GET and lose it."""
    return failure(404, "not_found", "No such endpoint. Paths end in a slash; /api/docs/ lists them.")
