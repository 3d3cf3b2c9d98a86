"""How every outside service is called, and the ways in which a call fails.

An error's message is ours, never the service's or the library's, since those may repeat a secret.
"""

import json
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import httpx

from recommender import __version__

TIMEOUT = 15.0  # seconds of silence, and for the whole of an answer that is not audio
LARGEST_ANSWER = 8 * 2**20
USER_AGENT = f"musicrec/{__version__}"
# Uncompressed, so that the size of an answer is known as it arrives.
HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity"}

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each address, with the keys in it
_tls = cache(httpx.create_ssl_context)


class ServiceError(Exception):
    """The message can be shown to anyone."""

    may_be_the_item = False  # whether what was sent, or asked about, could be the cause
    wait = 0.0  # the seconds of peace that the service asked for


class UnavailableError(ServiceError):
    """The service is down, slow, busy or makes no sense."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait, self.may_be_the_item = wait, not wait


class NonsenseError(UnavailableError):
    def __init__(self, status: int = 200) -> None:
        if status == 200:
            super().__init__("Its answer makes no sense. Check the address.")
        elif 300 <= status < 400:
            super().__init__("It redirects to another address. Enter that one instead.")
        else:
            super().__init__(f"It answered with HTTP status {status}.")


class DeniedError(ServiceError):
    """The password, token or key is not accepted."""


class RefusedError(ServiceError):
    """The service works, and will not do this one thing."""

    may_be_the_item = True


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: dict[str, Any]  # empty unless it is a JSON object


@contextmanager
def opened(
    method: str, url: str, headers: Mapping[str, str] | None = None, timeout: float = 0, **content: Any
) -> Iterator[httpx.Response]:
    """No redirect is followed and no cookie kept: credentials go to this address, for this call only."""
    headers, timeout = {**HEADERS, **(headers or {})}, timeout or TIMEOUT
    try:
        with httpx.stream(method, url, headers=headers, timeout=timeout, verify=_tls(), **content) as reply:
            yield reply
    except httpx.TimeoutException:
        raise _too_slow(timeout) from None
    except httpx.HTTPError, httpx.InvalidURL:
        raise UnavailableError("It cannot be reached. Check the address, and its certificate.") from None


def read(reply: httpx.Response) -> Answer:
    timeout = reply.request.extensions["timeout"]["read"]
    content, deadline = bytearray(), time.monotonic() + timeout
    for chunk in reply.iter_raw():
        content += chunk
        if len(content) > LARGEST_ANSWER:
            raise UnavailableError(f"Its answer is larger than {LARGEST_ANSWER // 2**20} MB.")
        if time.monotonic() > deadline:
            raise _too_slow(timeout)
    try:
        body = json.loads(content.decode(errors="replace"))
    except ValueError, RecursionError:
        body = None
    return Answer(reply.status_code, reply.headers, body if isinstance(body, dict) else {})


def call(method: str, url: str, headers: Mapping[str, str] | None = None, **content: Any) -> Answer:
    with opened(method, url, headers, **content) as reply:
        return read(reply)


def _too_slow(timeout: float) -> UnavailableError:
    return UnavailableError(f"It did not answer within {timeout:g} seconds.")
