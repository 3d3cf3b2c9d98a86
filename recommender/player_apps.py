"""The players that speak the ListenBrainz protocol, and the form of the address that each wants."""

from typing import NamedTuple

from django.http import HttpRequest

from accounts.services import public_address


class PlayerApp(NamedTuple):
    name: str
    address: str
    advice: str


_APPS = (
    PlayerApp(
        "Navidrome",
        "/1/",
        "Its admin sets ND_LISTENBRAINZ_BASEURL to this address, for all its users. "
        "Then turn on Personal → Scrobble to ListenBrainz, and paste the token.",
    ),
    PlayerApp("Jellyfin", "", "In the ListenBrainz plugin's settings, enter this API URL and the token."),
    PlayerApp("Pano Scrobbler", "/", "Add a custom ListenBrainz service, with this API URL and the token."),
    PlayerApp(
        "Web Scrobbler",
        "/1/submit-listens",
        "Under Accounts → ListenBrainz, enter this API URL and the token. "
        "Plays arrive here, but loves do not: it always sends those to listenbrainz.org.",
    ),
    PlayerApp("multi-scrobbler", "", "Add a ListenBrainz client, with this url, your name and the token."),
)


def player_apps(request: HttpRequest) -> list[PlayerApp]:
    site = public_address(request, "/").removesuffix("/")
    return [app._replace(address=site + app.address) for app in _APPS]
