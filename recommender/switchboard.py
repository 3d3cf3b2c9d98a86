"""A web process's open sockets, and the one line on which it hears of changes for all of them.

A channel for each socket would be simpler, and does not scale: the in-memory layer goes through every
channel for each message, and Redis's runs out of connections when many sockets open at once.
"""

import asyncio
import logging
from collections.abc import Coroutine, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Protocol

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer

from accounts.credentials import Credential, lapsed

from . import announcements

logger = logging.getLogger(__name__)

SIGNED_OUT = 4401  # a close code
TRY_AGAIN = 1013  # another
CHECK_EVERY = 2  # seconds
TOLD_TOGETHER = 10  # sockets, of news for everyone
TELL_EVERY = 0.5  # seconds


class Socket(Protocol):
    credential: Credential

    async def send_json(self, content: Any) -> None: ...

    async def close(self, code: int, reason: str) -> None: ...


class Switchboard:
    def __init__(self) -> None:
        self._by_listener: dict[int, set[Socket]] = {}
        self._in_line: dict[Socket, str] = {}  # for news for everyone; each only once, however much comes
        self._layer: Any = get_channel_layer()
        self._channel = ""
        self._joining: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()  # the loop holds them only weakly

    async def ready(self, request_threads: Executor) -> None:
        """Returns once no change can be missed. It raises if Redis is down."""
        self._request_threads = request_threads
        self._joining = self._joining or asyncio.create_task(self._join())
        await asyncio.shield(self._joining)

    def add(self, socket: Socket) -> None:
        self._by_listener.setdefault(socket.credential.user_id, set()).add(socket)

    def discard(self, socket: Socket) -> None:
        self._in_line.pop(socket, None)
        (own := self._by_listener.pop(socket.credential.user_id, set())).discard(socket)
        if own:
            self._by_listener[socket.credential.user_id] = own

    def __contains__(self, socket: Socket) -> bool:
        return socket in self._by_listener.get(socket.credential.user_id, ())

    def _sockets(self) -> list[Socket]:
        return list(chain.from_iterable(self._by_listener.values()))

    async def _join(self) -> None:
        announcements.serve_sockets_on(asyncio.get_running_loop())
        try:
            self._channel = await self._layer.new_channel()
            await self._layer.group_add(announcements.GROUP, self._channel)
        except Exception:
            self._joining = None
            raise
        self._start(self._run())

    async def _run(self) -> None:
        try:
            async with asyncio.TaskGroup() as duties:
                for duty in (self._relay, self._tell_those_in_line, self._keep_checking):
                    duties.create_task(duty())
        except ExceptionGroup as errors:
            logger.warning("Closing the sockets, which would miss changes: %r", errors.exceptions[0])
            self._joining = None
            self._close(self._sockets(), TRY_AGAIN, "Connect again.")

    async def _relay(self) -> None:
        while True:
            for listener, cause in (await self._layer.receive(self._channel))["changes"]:
                if listener == announcements.EVERYONE:
                    self._in_line |= dict.fromkeys(self._sockets(), cause)
                for socket in self._by_listener.get(listener, ()):
                    self._start(socket.send_json({"changed": cause}))

    async def _tell_those_in_line(self) -> None:
        """Each page that is told fetches a list, so the next few wait until those have had their turn."""
        while True:
            await asyncio.sleep(TELL_EVERY)
            if self._in_line:
                await asyncio.wrap_future(self._request_threads.submit(lambda: None))
            for socket in list(islice(self._in_line, TOLD_TOGETHER)):
                self._start(socket.send_json({"changed": self._in_line.pop(socket)}))

    async def _keep_checking(self) -> None:
        """Closes the sockets whose sign-in has ended. One round of queries serves them all."""
        while True:
            await asyncio.sleep(CHECK_EVERY)
            await self._layer.group_add(announcements.GROUP, self._channel)  # a layer forgets its members
            try:
                ended = await database_sync_to_async(lapsed)({one.credential for one in self._sockets()})
            except Exception as error:
                logger.warning("Could not check the open sockets: %r", error)
            else:
                signed_out = [socket for socket in self._sockets() if socket.credential in ended]
                self._close(signed_out, SIGNED_OUT, "Signed out.")

    def _close(self, sockets: Iterable[Socket], code: int, reason: str) -> None:
        for socket in sockets:
            self.discard(socket)
            self._start(socket.close(code, reason))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        """Each send is a task of its own, so that a client that does not read holds up no other."""

        async def unless_gone() -> None:
            with suppress(OSError, RuntimeError):  # which is how the server says that a socket has closed
                await work

        self._tasks.add(task := asyncio.create_task(unless_gone()))
        task.add_done_callback(self._tasks.discard)
