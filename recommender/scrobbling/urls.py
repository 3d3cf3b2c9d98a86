from django.urls import re_path

from . import playlist_views, stats_views, views
from .protocol import PREFIX

_USER = "user/(?P<name>.+)"
_ROUTES = {
    "validate-token": views.validate_token,
    "submit-listens": views.submit_listens,
    "delete-listen": views.delete_listen,
    f"{_USER}/listens": views.listens,
    f"{_USER}/playing-now": views.playing_now,
    f"{_USER}/listen-count": views.listen_count,
    f"{_USER}/playlists": playlist_views.list_authored,
    f"{_USER}/playlists/collaborator": playlist_views.list_authored,
    f"{_USER}/playlists/createdfor": playlist_views.list_created_for,
    "playlist/(?P<playlist_id>.+?)": playlist_views.get_playlist,
    f"stats/{_USER}/listening-activity": stats_views.get_listening_activity,
    f"stats/{_USER}/daily-activity": stats_views.get_daily_activity,
    **{f"stats/{_USER}/{name}": stats_views.get_uncalculated_statistic for name in stats_views.UNCALCULATED},
    "feedback/recording-feedback": views.recording_feedback,
    f"feedback/{_USER}/get-feedback": views.get_feedback,
}

urlpatterns = [
    *(re_path(f"{PREFIX}{route}/?$", view) for route, view in _ROUTES.items()),
    *(
        re_path(f"{PREFIX}{_USER}/{relation}/?$", views.list_friends, {"relation": relation})
        for relation in ("following", "followers")
    ),
    *(
        re_path(
            f"{PREFIX}stats/{_USER}/{entity.replace('_', '-')}s/?$",
            stats_views.list_top_entities,
            {"entity": entity},
        )
        for entity in stats_views.GROUP_BY
    ),
    re_path(f"{PREFIX}.*/?$", views.unknown_endpoint),
]
