from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.html import format_html

from . import services
from .admin_lists import BaseAdmin, RecordAdmin
from .models import Link, SignInAttempt, SignUpPolicy, Token, User

NOT_YOURSELF = "Your own account can be deactivated or deleted here only by another admin."


def _show_link(request: HttpRequest, what: str, path: str) -> None:
    notice = '{} (works once, for {} days): <code class="secret">{}</code>'
    address = services.public_address(request, path)
    messages.success(request, format_html(notice, what, services.LINK_LIFETIME.days, address))


def _nameless(user: User) -> User:
    """For the admin's log, which outlives an account."""
    return User(pk=user.pk, username=f"Listener {user.pk}")


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]  # generic only in its stubs
    def save(self, commit: bool = True) -> Any:
        if not self.cleaned_data["set_usable_password"]:
            return super().save(commit)
        services.change_password(user=self.user, password=self.cleaned_data["password1"], revoke_tokens=True)
        return self.user


@admin.register(User)
class UserAdmin(BaseAdmin, auth_admin.UserAdmin[User]):
    list_display = ["username", "kind", "is_active", "is_staff", "last_login"]
    list_filter = ["kind", "is_active", "is_staff"]
    search_fields = ["username"]
    sortable_by = ("username", "last_login")
    fieldsets = [
        (None, {"fields": ["username", "password", "time_zone", "kind", "is_active"]}),
        ("Admin rights", {"fields": ["is_staff", "is_superuser", "groups"]}),
    ]
    filter_horizontal = ()
    change_password_form = PasswordForm
    actions = ["issue_password_links", "deactivate", "reactivate"]
    goes_with_it = "all their ratings, listens and tokens"

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        """Reference listeners are managed as whole sets."""
        return super().get_queryset(request).filter(reference_set=None)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Nobody locks themselves out, so there is always an admin."""
        own = ["is_active", "is_staff", "is_superuser"] if obj == request.user else []
        return [*self.readonly_fields, *own]

    def obstacles_to_deleting(self, obj: User, request: HttpRequest) -> list[str]:
        return [NOT_YOURSELF] if obj == request.user else []

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save()
        if not obj.is_active:  # or else reactivating would sign their old browsers in again
            services.sign_out_browsers(obj)

    def log_addition(self, request: HttpRequest, obj: User, message: Any) -> Any:
        return super().log_addition(request, _nameless(obj), message)

    def log_change(self, request: HttpRequest, obj: User, message: Any) -> Any:
        return super().log_change(request, _nameless(obj), message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        nameless: Any = list(map(_nameless, queryset))
        return super().log_deletions(request, nameless)

    @admin.action(description="Make a link that sets the password", permissions=["change"])
    def issue_password_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            if user.is_active:
                path = services.issue_link(Link.Purpose.SET_PASSWORD, user=user)
                _show_link(request, f"Password link for {user}", path)
            else:
                messages.error(request, f"The account of {user} is deactivated. Reactivate it first.")

    @admin.action(description="Deactivate: no sign-in, token or socket works", permissions=["change"])
    def deactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        if request.user in users:
            messages.error(request, NOT_YOURSELF)
        else:
            self._set_active(request, users, False)

    @admin.action(description="Reactivate", permissions=["change"])
    def reactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._set_active(request, users, True)

    @transaction.atomic
    def _set_active(self, request: HttpRequest, users: QuerySet[User], active: bool) -> None:
        done = "Reactivated" if active else "Deactivated"
        for user in users:
            user.is_active = active
            self.save_model(request, user, None, True)
            self.log_change(request, user, f"{done}.")
        messages.success(request, f"{done} {', '.join(map(str, users))}.")


admin.site.unregister(Group)


@admin.register(Group)
class GroupAdmin(BaseAdmin, auth_admin.GroupAdmin):
    filter_horizontal = ()  # that widget has parts that a screen reader cannot name


@admin.register(Link)
class LinkAdmin(BaseAdmin):
    list_display = ["purpose", "user", "expires_at"]
    list_select_related = ["user"]

    def has_change_permission(self, request: HttpRequest, obj: Link | None = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """An invitation has nothing to fill in."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        if request.method != "POST":
            context = self.admin_site.each_context(request) | {"title": "Invite a listener"}
            return TemplateResponse(request, "admin/invite.html", context)
        _show_link(request, "Invitation", services.issue_link(Link.Purpose.INVITATION))
        return redirect("admin:accounts_link_add")


@admin.register(Token)
class TokenAdmin(RecordAdmin):
    list_display = ["name", "user", "created_at", "last_used_at"]
    list_select_related = ["user"]
    search_fields = ["name", "user__username"]


@admin.register(SignInAttempt)
class SignInAttemptAdmin(RecordAdmin):
    fields = ["made_at"]


@admin.register(SignUpPolicy)
class SignUpPolicyAdmin(BaseAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not SignUpPolicy.objects.exists()

    def has_delete_permission(self, request: HttpRequest, obj: SignUpPolicy | None = None) -> bool:
        return False
