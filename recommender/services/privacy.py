"""Keeps a listener out of other people's recommendations."""

from accounts.models import User

from . import contributions, discovery, history


def keep_private(user: User, *, private: bool) -> bool:
    """Whether that changed anything. A new revision changes the fingerprint, which calls for training."""
    with history.editing([user.pk]) as edit:
        other_way = User.objects.filter(pk=user.pk, keeps_listening_private=not private)
        if changed := bool(other_way.update(keeps_listening_private=private)):
            edit.revision(user.pk)
            contributions.invalidate_hidden_songs()
            if private:
                contributions.record_other_users(user)
                discovery.drop_waiting()
    user.keeps_listening_private = private
    return changed
