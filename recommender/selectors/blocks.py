from datetime import datetime

import numpy as np
from django.db.models import DateTimeField, Q, QuerySet

from accounts.models import User
from recommender.engine.query import Blocked
from recommender.models import Block, Friendship
from recommender.prepared import Prepared, Slot

from .visibility import build_visibility_filter


def in_force(user: User | Slot, at: datetime | Slot) -> QuerySet[Block]:
    return Block.objects.filter(Q(until=None) | Q(until__gt=at), user=user)


def get_listed_blocks(user: User, at: datetime) -> QuerySet[Block]:
    """Return the blocks in force, without the temporary ones of songs that are now hidden from `user`."""
    blocks = in_force(user, at).annotate(is_song_visible=build_visibility_filter(user, "song"))
    return blocks.filter(Q(until=None) | Q(is_song_visible=True)).select_related("song", "artist")


_BLOCKED = Prepared(
    in_force(Slot("user"), Slot("at", DateTimeField)).order_by().values_list("song", "artist")
)


def blocked(user: User, at: datetime) -> Blocked:
    rows = _BLOCKED(user=user.pk, at=at)
    return Blocked(*(np.array([row[side] for row in rows if row[side]], np.int64) for side in (0, 1)))


_FRIEND_BLOCKS = Prepared(
    Block.objects.filter(until=None, user__in=Friendship.objects.filter(user=Slot("user")).values("friend"))
    .order_by()
    .values_list("user", "song", "artist")
)


def get_friend_blocks(user: User) -> Blocked:
    """Return the permanent blocks of the user's friends, in the form of `Moment.friend_blocks`."""
    rows = _FRIEND_BLOCKS(user=user.pk)
    return Blocked(
        *(
            np.array([row[0] << 32 | row[column] for row in rows if row[column]], np.int64)
            for column in (1, 2)
        )
    )
