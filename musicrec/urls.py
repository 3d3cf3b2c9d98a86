from django.contrib import admin
from django.urls import include, path, re_path

from recommender.api import reference
from recommender.api.protocol import unknown_endpoint
from recommender.consumers import ChangesConsumer
from recommender.health import health

admin.site.site_header = admin.site.site_title = "musicrec admin"

urlpatterns = [
    path("", include("recommender.dashboard.urls")),
    path("", include("recommender.scrobbling.urls")),
    path("api/v1/", include("recommender.api.urls")),
    path("api/v1/", include("accounts.api.urls")),
    re_path("^api/v1/", unknown_endpoint),
    path("api/schema/", reference.openapi, name="schema"),
    path("api/docs/", reference.page, name="api-docs"),
    path("account/", include("accounts.urls")),
    path("admin/", admin.site.urls),
    path("health/", health),
]
socket_patterns = [path("ws/", ChangesConsumer.as_asgi())]  # type: ignore[arg-type]

handler400 = "musicrec.errors.bad_request"
handler500 = "musicrec.errors.server_error"
