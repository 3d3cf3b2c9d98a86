from django.urls import include, path

from . import actions, blocks, friends, imports, now, own_data, search, songs, taste

urlpatterns = [
    path("", now.home, name="home"),
    path("now/", now.parts, name="now"),
    path("taste/", taste.page, name="taste"),
    *search.urlpatterns,
    path("", include("recommender.dashboard.listening_urls")),
    path("", include("recommender.dashboard.start_urls")),
    path("", include("recommender.dashboard.install_urls")),
    path("", include("recommender.dashboard.player_urls")),
    path("songs/add/", songs.add, name="add-song"),
    path("songs/<int:song_id>/", songs.page, name="song"),
    path("songs/<int:song_id>/rate/", actions.rate, name="rate"),
    path("songs/<int:song_id>/played/", actions.played, name="played"),
    path("ratings/<int:rating_id>/remove/", actions.remove_rating, name="remove-rating"),
    path("ratings/<int:rating_id>/undo/", actions.undo_rating, name="undo-rating"),
    path("history/<int:listen_id>/remove/", actions.remove_play, name="remove-play"),
    *blocks.urlpatterns,
    path("context/", actions.set_context, name="set-context"),
    path("context/clear/", actions.clear_context, name="clear-context"),
    path("friends/", friends.page, name="friends"),
    path("friends/accept/<str:code>/", friends.accept, name="accept-friend"),
    path("friends/withdraw/", friends.withdraw, name="withdraw-invitations"),
    path("friends/<int:friend_id>/end/", friends.end, name="end-friendship"),
    path("demo/", actions.try_demo, name="try-demo"),
    path("imports/", imports.page, name="imports"),
    path("imports/<int:import_id>/undo/", imports.undo, name="undo-import"),
    path("data/", own_data.page, name="own-data"),
    path("data/privacy/", own_data.set_privacy, name="set-privacy"),
    path("data/delete/", own_data.delete_account, name="delete-account"),
]
