"""The socket, for pages and for apps."""

from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts import services as accounts
from accounts.credentials import Credential

from .switchboard import Switchboard

_switchboard = Switchboard()


class ChangesConsumer(AsyncJsonWebsocketConsumer):
    """Tells a listener's open pages and apps to fetch again. It carries no data, and reads none."""

    scope: Any  # `musicrec.asgi` adds to it
    channel_layer_alias = ""  # none: the switchboard listens for all
    credential = Credential(user_id=0)  # nobody's, until it is let in

    async def __call__(self, *args: Any) -> None:
        try:
            await super().__call__(*args)
        finally:
            _switchboard.discard(self)

    async def connect(self) -> None:
        if not (credential := await self._identify()):
            await self.close()
            return
        await _switchboard.ready(self.scope["request_threads"])
        await self.accept()
        self.credential = credential
        _switchboard.add(self)

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        # A page cannot send the protocol's own ping, nor see it.
        if text_data == "ping" and self in _switchboard:
            await self.send_json({"pong": True})

    async def _identify(self) -> Credential | None:
        """A page cannot set a socket's headers, so a token needs no check of origin."""
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        scheme, _, secret = headers.get(b"authorization", "").partition(" ")
        if scheme.lower() == "token":
            token = await database_sync_to_async(accounts.find_token)(secret.strip())
            return Credential(token.user_id, token.pk) if token else None
        user, session = self.scope["user"], self.scope["session"]
        if user and user.is_authenticated and _from_our_own_page(headers):
            return Credential(user.pk, 0, session.session_key or "", user.get_session_auth_hash())
        return None


def _from_our_own_page(headers: dict[bytes, str]) -> bool:
    """Browsers send cookies with a socket that any site opens, even one on another port of this host."""
    origin, host = headers.get(b"origin"), headers.get(b"host", "")
    if not origin:
        return False
    same_host = origin in (f"http://{host}", f"https://{host}") and validate_host(
        split_domain_port(host)[0], settings.ALLOWED_HOSTS
    )
    return same_host or origin == settings.PUBLIC_URL
