"""A GET of every address, with searches and options."""

import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.admindocs.views import simplify_regex
from django.db.models import Count

from benchmarks.routes import patterns
from recommender.engine.portrait import Period
from recommender.engine.query import Algorithm, Mode
from recommender.models import Song
from recommender.playlist_files import FORMATS

from .visitor import API, ME, PARAMETER, Listener, Visitor

SLOW = 1  # seconds: a request that takes longer is made only twice
SEARCHES = ["q=so", "q=<artist>", "q=<title>"]
# Further queries for an address. Each name between angle brackets is filled in, as in the addresses.
QUERIES = {
    f"{API}recommendations/": [
        *(f"algorithm={algorithm}&mode={mode}" for algorithm in Algorithm for mode in Mode),
        "activity=working",
        "like=<song>",
        "n=100",
    ],
    "/": ["mode=discover", "mode=familiar"],
    **{path: [f"period={period}" for period in Period] for path in ("/listening/", f"{API}stats/")},
    "/taste/": ["learner=markov", "learner=hill-climbing"],
    **dict.fromkeys(["/search/", "/search/rows/", "/history/", "/ratings/", "/start/artists/"], SEARCHES),
    **{f"{API}{name}/": SEARCHES for name in ("songs", "artists", "listens", "ratings", "start/artists")},
    f"{API}outlets/": ["songs=<song>"],
    f"{API}download/": [f"songs=<song>&format={name}" for name in FORMATS],
}
ADMIN_QUERIES = {
    "/admin/accounts/user/": ["o=1", "o=-5", "is_staff__exact=1", "kind__exact=reference"],
    "/admin/recommender/listen/": ["user=<user>", "song=<song>", "q=so+@<name>"],
    "/admin/recommender/rating/": ["user=<user>", "song=<song>", "stars=1"],
}


def addresses() -> list[str]:
    """With `<id>` for the id of any row."""
    plain = (simplify_regex(pattern).replace("[/]", "") for pattern in patterns())
    numbered = (re.sub(r"<(int:\w+|path:object_id|id)>", "<id>", address) for address in plain)
    return list(dict.fromkeys(re.sub(r"<\w+:", "<", address) for address in numbered))


def examples(listener: Listener) -> dict[str, Any]:
    """What to fill in: by the name of a parameter, or for an id by the part of the address before it."""
    user = listener.user
    song = Song.objects.get(
        pk=user.listen_set.values("song").annotate(plays=Count("pk")).latest("plays")["song"]
    )
    listener.rate()
    listener.ask(f"POST {API}mixes/", name=f"Benchmark {listener.next_second()}")
    listen, rating, mix = (own.latest("pk").pk for own in (user.listen_set, user.rating_set, user.mix_set))
    ids = {"songs": song.pk, "artists": song.artist_id, "ratings": rating, "mixes": mix, "user": user.pk}
    ids |= dict.fromkeys(["listens", "history"], listen)
    for model in admin.site._registry:
        if (pk := model._default_manager.order_by("pk").values_list("pk", flat=True).first()) is not None:
            ids.setdefault(model._meta.model_name or "", pk)
    names = {"song": song.pk, "artist": song.credit, "title": song.title, "name": user.username}
    names |= {"user": user.pk, "playlist_id": UUID(int=mix)}
    return ids | {f"<{name}>": value for name, value in names.items()}


class Tour:
    def __init__(self, visitor: Visitor, wanted: list[str], values: Mapping[str, Any]) -> None:
        self._visitor, self._requests = visitor, dict(_requests(wanted, values))
        self.offered: set[str] = set()  # the methods and addresses that the server has told of

    def make(self) -> None:
        """What does not answer is not asked again."""
        for request, values in list(self._requests.items()):
            reply, waits = self._visitor.attempt(request, *values), self._visitor.waits
            address = request.split()[1].partition("?")[0]
            self.offered |= {f"{method} {address}" for method in set(reply.allowed) - {"HEAD", "OPTIONS"}}
            if reply.status != HTTPStatus.OK or (len(waits[request]) > 1 and waits[request][-1] > SLOW):
                del self._requests[request]
            else:
                self._visitor.ask(ME)


def _requests(wanted: list[str], values: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    searched = {
        f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        for model, options in admin.site._registry.items()
        if options.search_fields
    }
    for address in wanted:
        queries = SEARCHES * (address in searched) + (QUERIES | ADMIN_QUERIES).get(address, [])
        for request in (f"GET {address}", *(f"GET {address}?{query}" for query in queries)):
            yield request, [_example(found, values) for found in PARAMETER.finditer(request)]


def _example(parameter: re.Match[str], values: Mapping[str, Any]) -> Any:
    before = parameter.string[: parameter.start()].rstrip("/").rpartition("/")[2]
    return values.get(parameter[0], values.get(before, 0))
