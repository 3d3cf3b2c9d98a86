"""CORS for the protocol's paths, which browser extensions such as Web Scrobbler call cross-origin."""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from .protocol import PREFIX

PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "86400",
}


class CorsMiddleware:
    """Allow every origin, which is safe because no cookie authenticates a request under `PREFIX`.

    A middleware rather than a view decorator, so that a client can also read the error handlers' responses.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not re.match(PREFIX, request.path):
            return self.get_response(request)
        if request.method == "OPTIONS":
            response = HttpResponse(status=204, headers=PREFLIGHT_HEADERS)
        else:
            response = self.get_response(request)
        response["Access-Control-Allow-Origin"] = "*"
        return response
