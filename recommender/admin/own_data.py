"""Listeners, with what the recommender holds of them. Deleting one erases them as if they had asked."""

from typing import Any

from django.contrib import admin

from accounts.admin import UserAdmin
from accounts.admin_lists import ReadOnlyAdmin
from accounts.models import Token, User
from recommender.models import (
    Block,
    Erasure,
    FormerRating,
    FormerReport,
    FormerTotal,
    Import,
    Listen,
    Mix,
    PlayTotal,
    Rating,
)
from recommender.services import jobs

from .base import QueuedDeletion, links, page_of

OWNED = {
    Listen: "user",
    Rating: "user",
    PlayTotal: "user",
    Block: "user",
    Mix: "user",
    Import: "owner",
    Token: "user",
}

admin.site.unregister(User)
admin.site.register([Erasure, FormerRating, FormerReport, FormerTotal], ReadOnlyAdmin)


@admin.register(User)
class ListenerAdmin(QueuedDeletion, UserAdmin):
    fieldsets = [("What they have", {"fields": ["counts"]}), *UserAdmin.fieldsets]
    readonly_fields = ["counts"]

    def counts(self, user: User) -> str:
        def count(model: Any, own: dict[str, Any]) -> tuple[str, str]:
            rows = model.objects.filter(**own).count()
            noun = model._meta.verbose_name if rows == 1 else model._meta.verbose_name_plural
            return page_of(model, **own), f"{rows:,} {noun}"

        return links(count(model, {field: user.pk}) for model, field in OWNED.items())

    def queue_deletion(self, obj: User) -> None:
        jobs.erase_later(obj)
