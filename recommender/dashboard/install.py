"""What lets the site be installed on a home screen. None of it depends on who asks."""

import json

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

DARK_PAGE = "#0f0d15"  # as in colours.css
ICONS = (("192", 192, "any"), ("512", 512, "any"), ("maskable", 512, "maskable"))


@require_safe
def manifest(request: HttpRequest) -> JsonResponse:
    home = reverse("home")
    icons = [
        {
            "src": static(f"icons/{name}.png"),
            "sizes": f"{side}x{side}",
            "type": "image/png",
            "purpose": purpose,
        }
        for name, side, purpose in ICONS
    ]
    described = {
        "id": home,
        "name": "musicrec",
        "short_name": "musicrec",
        "description": "What should I play right now?",
        "lang": "en",
        "categories": ["music"],
        "start_url": home,
        "scope": home,
        "display": "standalone",
        "background_color": DARK_PAGE,
        "theme_color": DARK_PAGE,
        "icons": icons,
        "shortcuts": [
            {"name": name.title(), "url": reverse(name)} for name in ("search", "mixes", "history")
        ],
    }
    return JsonResponse(described, content_type="application/manifest+json")


@require_safe
@cache_control(no_cache=True)
def service_worker(request: HttpRequest) -> HttpResponse:
    """Served from the root, since a worker reaches only the pages below its own address."""
    page = json.dumps(render_to_string("install/offline.html"))
    script = render_to_string("install/service-worker.js", {"page": page})
    return HttpResponse(script, content_type="text/javascript; charset=utf-8")
