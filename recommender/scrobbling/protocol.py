"""What all the protocol's endpoints share: tokens, bodies and the shape of an error."""

import json
import re
from base64 import b64decode
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from accounts import services as accounts
from accounts.models import Token, fold

PREFIX = "^[/]*1/+"  # players join an address and a path with one slash too many, and follow no redirect
LARGEST_BODY = 10 * 2**20

type Handler = Callable[..., dict[str, Any] | HttpResponse]


class ProtocolError(Exception):
    def __init__(self, message: str, code: int = 400) -> None:
        super().__init__(message)
        self.code = code


def error(code: int, message: str) -> JsonResponse:
    """Navidrome takes an error without `code` for a success."""
    return JsonResponse({"code": code, "error": message}, status=code)


def endpoint(method: str) -> Callable[[Handler], Callable[..., HttpResponse]]:
    def decorate(answer: Handler) -> Callable[..., HttpResponse]:
        @csrf_exempt  # no cookie signs anyone in here
        @never_cache
        def view(request: HttpRequest, **path: str) -> HttpResponse:
            if request.method != method:
                return error(405, f"Use {method}.")
            try:
                result = answer(request, **path)
            except ProtocolError as refusal:
                return error(refusal.code, str(refusal))
            return result if isinstance(result, HttpResponse) else JsonResponse(result)

        return view

    return decorate


def given_secret(request: HttpRequest) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "token" else ""


def decode_jellyfin_secret(request: HttpRequest) -> str:
    """Return the secret if it was sent in base64, as Jellyfin's plugin does on a GET, or else ""."""
    try:
        secret = b64decode(given_secret(request), validate=True).decode("ascii")
    except ValueError:
        return ""
    # A plain secret is valid base64 too, but does not decode to hexadecimal digits.
    return secret if request.method == "GET" and re.fullmatch(r"[0-9a-f]+", secret) else ""


def token_of(request: HttpRequest, owner_name: str | None = None) -> Token:
    """Unlike on ListenBrainz, a history is private: reading it takes its own listener's token."""
    if not (token := accounts.find_token(decode_jellyfin_secret(request) or given_secret(request))):
        raise ProtocolError("Send a valid token, in the header Authorization: Token …", 401)
    if owner_name is not None and fold(owner_name) != token.user.folded_name:
        raise ProtocolError("A token reads only its own listener's history.", 403)
    return token


def body_of(request: HttpRequest) -> dict[str, Any]:
    """JSON, whatever the Content-Type says. Read as a stream, past the site's usual limit."""
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > LARGEST_BODY:
        raise ProtocolError(f"A request may hold at most {LARGEST_BODY // 2**20} MB.", 413)
    try:
        body = json.loads(request.read(LARGEST_BODY).decode("utf-8-sig", "replace"))
    except ValueError, RecursionError:
        body = None
    if not isinstance(body, dict):
        raise ProtocolError("The body must be a JSON object.")
    return body
