from django.urls import path

from recommender.selectors.connections import PERSONAL

from . import (
    blocks,
    connections,
    context,
    friends,
    history,
    imports,
    mixes,
    outlets,
    own_data,
    portraits,
    profile,
    recommendations,
    songs,
    start,
)

urlpatterns = [
    # What to play
    path("recommendations/", recommendations.Recommendations.as_view()),
    path("showings/", recommendations.Showings.as_view(), name="showings"),
    path("predictions/", recommendations.Predictions.as_view()),
    path("profile/", profile.Profile.as_view()),
    path("profile/query/", profile.ProfileQuery.as_view()),
    path("context/", context.CurrentContext.as_view()),
    path("context/sources/", context.ContextSources.as_view()),
    path("blocks/", blocks.Blocks.as_view()),
    path("blocks/<int:pk>/", blocks.OneBlock.as_view()),
    # Getting started
    path("start/artists/", start.Artists.as_view()),
    path("start/songs/", start.Questions.as_view()),
    path("start/catalogue/", start.StarterCatalogue.as_view()),
    # History
    path("ratings/", history.Ratings.as_view()),
    path("ratings/<int:pk>/", history.OneRating.as_view()),
    path("ratings/<int:pk>/undo/", history.UndoRating.as_view()),
    path("listens/", history.Listens.as_view()),
    path("listens/<int:pk>/", history.OneListen.as_view()),
    path("songs/<int:pk>/rating/", history.SongRating.as_view()),
    path("stats/", portraits.Stats.as_view()),
    # The catalogue
    path("songs/", songs.Songs.as_view()),
    path("songs/<int:pk>/", songs.OneSong.as_view()),
    path("artists/", songs.Artists.as_view()),
    path("artists/<int:pk>/", portraits.OneArtist.as_view()),
    path("artists/<int:pk>/songs/", portraits.ArtistSongs.as_view()),
    # Players and mixes
    path("players/", connections.Players.as_view()),
    path("connections/subsonic/", connections.SubsonicAccount.as_view()),
    path("connections/listenbrainz/", connections.ListenBrainzAccount.as_view()),
    *(path(f"connections/{kind}/sync/", connections.Sync.as_view(kind=kind)) for kind in PERSONAL),
    path("mixes/", mixes.Mixes.as_view()),
    path("mixes/<int:pk>/", mixes.OneMix.as_view()),
    path("mixes/<int:pk>/refresh/", mixes.RefreshMix.as_view()),
    path("outlets/", outlets.Outlets.as_view()),
    path("download/", outlets.Download.as_view(), name="download"),
    path("songs/<int:pk>/audio/", outlets.Audio.as_view(), name="audio"),
    path("songs/<int:pk>/heard/", outlets.Heard.as_view()),
    # Friends
    path("friends/", friends.Friends.as_view()),
    path("friends/<int:pk>/", friends.OneFriend.as_view()),
    path("friends/invitations/", friends.Invitations.as_view()),
    path("friends/invitations/preview/", friends.Preview.as_view()),
    # A listener's own data
    path("imports/", imports.Imports.as_view()),
    path("imports/<int:pk>/", imports.OneImport.as_view()),
    path("me/export/", own_data.Export.as_view(), name="export"),
    path("me/privacy/", own_data.Privacy.as_view()),
    path("me/delete/", own_data.DeleteAccount.as_view()),
]
