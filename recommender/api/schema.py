"""Adds to the OpenAPI schema what drf-spectacular cannot see: the errors, and what `Strict` refuses."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from accounts.serializers import Strict

ERRORS = {
    400: "`invalid`, with the `fields` at fault; or `parse_error` or `bad_request`.",
    401: "`not_authenticated` or `authentication_failed`: sign in.",
    403: "`permission_denied`, as for a cookie without its CSRF token; or `invitation_only`.",
    404: "`not_found`: there is no such thing, it is not yours, or the admin has not set it up.",
    405: "`method_not_allowed`: the path takes only the methods in `Allow`.",
    406: "`not_acceptable`: accept `application/json`.",
    409: "`busy`: an import must end first.",
    413: "`too_large`: send it in parts.",
    415: "`unsupported_media_type`: send `application/json`.",
    429: "`throttled`: wait for `Retry-After` seconds.",
    500: "`server_error`: send it again later.",
    502: "`music_server`: your music server did not give the song.",
    503: "`unavailable`: the database is busy or down. Send it again after `Retry-After` seconds.",
}
_WAIT = {"Retry-After": "integer"}
_HEADERS = {401: {"WWW-Authenticate": "string"}, 405: {"Allow": "string"}, 429: _WAIT, 503: _WAIT}
_ERROR = {
    "type": "object",
    "required": ["code", "detail", "fields"],
    "additionalProperties": False,
    "properties": {
        "code": {"type": "string", "description": "For programs."},
        "detail": {"type": "string", "description": "For people."},
        "fields": {
            "type": "object",
            "additionalProperties": {"type": "string"},
            "description": "What is wrong with each field, by its path: `2.context.mood`.",
        },
    },
}


def _name(status: int) -> str:
    return f"Error{status}"


class Schema(AutoSchema):
    """A view names any rarer error of its own in `errors`, by method: `errors = {"POST": [409]}`."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if not (operation := super().get_operation(*args, **kwargs)):
            return None
        statuses = {400, 404, 405, 406, 500, 503, *getattr(self.view, "errors", {}).get(self.method, ())}
        if any(operation.get("security", ())):
            statuses |= {401} if self.method == "GET" else {401, 403}
        if "requestBody" in operation:
            statuses |= {413, 415}
        for status in sorted(statuses):
            operation["responses"].setdefault(
                str(status), {"$ref": f"#/components/responses/{_name(status)}"}
            )
        return operation

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        kind = serializer if isinstance(serializer, type) else type(serializer)
        if direction == "request" and issubclass(kind, Strict):
            schema["additionalProperties"] = False
        return schema


def add_errors(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Error"] = _ERROR
    result["components"]["responses"] = {
        _name(status): {
            "description": description,
            "headers": {
                name: {"required": True, "schema": {"type": kind}}
                for name, kind in _HEADERS.get(status, {}).items()
            },
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
        }
        for status, description in ERRORS.items()
    }
    return result
