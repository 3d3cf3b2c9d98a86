"""ListenBrainz, or any server that speaks its protocol."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from . import http, values
from .http import DeniedError, NonsenseError, RefusedError, UnavailableError

LONGEST_WAIT = 3_600
WRONG_TOKEN = "It does not accept this token."

# The limits of listenbrainz-server's `validate_listen`. One listen outside them fails its whole request.
MIN_LISTENED_AT = 1_033_430_400  # 2002-10-01 UTC
MAX_TAG_COUNT = 50
MAX_TAG_LENGTH = 64
MAX_DURATIONS = {"duration_ms": 24 * 86_400_000, "duration": 24 * 86_400}  # the first valid one is sent
_INVALID_CHARACTER = re.compile(r"\\u0000|[\ud800-\udfff]")  # in JSON text: NUL, or a lone surrogate

# A valid token also gets status 401. The keys are words of the response's `error`.
_ACCOUNT_ERRORS = {
    "email": "Your account there has no verified email address. Verify one, and your waiting plays are sent.",
    "paused": "Your account there is paused. Your plays wait until it accepts listens again.",
}


class AccountRestrictedError(RefusedError):
    """The token is valid, but its account may not submit listens."""

    may_be_the_item = False


def sanitize_listen(listen: dict[str, Any]) -> dict[str, Any] | None:
    """Return `listen` without the `additional_info` that the server rejects, or None if it is too old."""
    if listen["listened_at"] < MIN_LISTENED_AT:
        return None
    metadata = listen["track_metadata"]
    info = {
        name: value
        for name, value in metadata.get("additional_info", {}).items()
        if not _INVALID_CHARACTER.search(json.dumps([name, value], ensure_ascii=False))
    }
    if isinstance(tags := info.pop("tags", None), list):
        valid_tags = [tag for tag in tags if isinstance(tag, str) and len(tag) <= MAX_TAG_LENGTH]
        info["tags"] = valid_tags[:MAX_TAG_COUNT]
    durations = [
        (name, int(duration))
        for name, limit in MAX_DURATIONS.items()
        if (duration := values.number(info.pop(name, None), 1, limit))
    ]
    return listen | {"track_metadata": metadata | {"additional_info": info | dict(durations[:1])}}


@dataclass
class ListenBrainz:
    address: str
    token: str = field(repr=False)
    contact: str = ""  # for the User-Agent header
    cooldown_seconds: float = field(
        default=0, init=False
    )  # until the quota resets, if the last call used it up

    def user_name(self) -> str:
        """Whose token it is."""
        body = self._call("GET", "validate-token")
        if not isinstance(body.get("valid"), bool):
            raise NonsenseError
        if not body["valid"]:
            raise DeniedError(WRONG_TOKEN)
        return values.text(body.get("user_name"), 150)

    def submit(self, listens: Sequence[dict[str, Any]]) -> None:
        """Raise RefusedError, with nothing stored, if the server rejects any of `listens`."""
        document = {"listen_type": "single" if len(listens) == 1 else "import", "payload": list(listens)}
        if self._call("POST", "submit-listens", json=document).get("status") != "ok":
            raise NonsenseError

    def _call(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        headers = {"Authorization": f"Token {self.token}"}
        if self.contact:
            headers["User-Agent"] = f"{http.USER_AGENT} ( {quote(self.contact, safe=' :/?#@&=+%')} )"
        url = f"{self.address.removesuffix('/1')}/1/{path}"
        status, answered, body = http.call(method, url, headers, **content)
        reset_in = min(values.number(answered.get("X-RateLimit-Reset-In"), 0, math.inf) or 0, LONGEST_WAIT)
        self.cooldown_seconds = reset_in if answered.get("X-RateLimit-Remaining") == "0" else 0
        if status == 429:
            raise UnavailableError("It asked for fewer requests.", reset_in)
        if status == 401 and body:
            error = values.text(body.get("error"), 2_000).casefold()
            if message := next((text for word, text in _ACCOUNT_ERRORS.items() if word in error), None):
                raise AccountRestrictedError(message)
            raise DeniedError(WRONG_TOKEN)
        if status == 400 and body:
            raise RefusedError("It refused the request.")
        if status != 200:
            raise NonsenseError(status)
        return body
