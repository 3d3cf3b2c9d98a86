"""The listener's own account."""

from typing import Any

from django.contrib.auth import update_session_auth_hash
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import mail, services
from accounts.access import listener_of
from accounts.forms import PASSWORD_ADVICE, EmailForm, PasswordChangeForm
from accounts.models import Link, Token
from accounts.serializers import Strict, check

from .fields import DEAD_LINK, OneTimeLink, Password, TimeZone
from .joining import require_mail


class Listener(serializers.Serializer[Any]):
    name = serializers.CharField(source="username")
    time_zone = serializers.CharField()


class ListenerChange(Strict):
    time_zone = TimeZone(required=False)


class PasswordChange(Strict):
    password = Password(help_text="The current one.")
    new_password = Password(help_text=PASSWORD_ADVICE)
    revoke_tokens = serializers.BooleanField(default=True, help_text="All but the one that makes this call.")


class EmailState(serializers.Serializer[Any]):
    email = serializers.CharField(help_text="Where a forgotten password's link goes. Blank for nowhere.")
    unconfirmed = serializers.CharField(help_text="An address whose link has yet to be followed, or blank.")


class EmailChange(Strict):
    email = serializers.EmailField(max_length=254)
    password = Password()


class EmailConfirmation(Strict):
    link = OneTimeLink(Link.Purpose.CONFIRM_EMAIL)


def _stay_signed_in(request: Request) -> None:
    if request.auth is None:  # a browser
        update_session_auth_hash(request._request, listener_of(request))


def _email_state(request: Request, code: int = status.HTTP_200_OK) -> Response:
    user = listener_of(request)
    return Response({"email": user.email, "unconfirmed": services.unconfirmed_email(user)}, code)


class Me(APIView):
    @extend_schema(responses=Listener)
    def get(self, request: Request) -> Response:
        """Your name and time zone."""
        return Response(Listener(listener_of(request)).data)

    @extend_schema(request=ListenerChange, responses=Listener)
    def patch(self, request: Request) -> Response:
        """Change your time zone. Plays that came without an offset follow it."""
        if given := ListenerChange().run_validation(request.data):
            services.set_time_zone(user=listener_of(request), **given)
        return self.get(request)


class OwnPassword(APIView):
    errors = {"POST": [429]}

    @extend_schema(request=PasswordChange, responses={204: None})
    def post(self, request: Request) -> Response:
        """Change your password. Browsers are signed out, and unless you say otherwise, other tokens."""
        given = PasswordChange().run_validation(request.data)
        twice = dict.fromkeys(("new_password1", "new_password2"), given["new_password"])
        check(PasswordChangeForm(request._request, given | twice), new_password2="new_password")
        services.change_password(
            user=listener_of(request),
            password=given["new_password"],
            revoke_tokens=given["revoke_tokens"],
            keep=request.auth if isinstance(request.auth, Token) else None,
        )
        _stay_signed_in(request)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Browsers(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Sign out every browser but the one, if any, that makes this call. Tokens stay."""
        services.sign_out_browsers(listener_of(request))
        _stay_signed_in(request)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Email(APIView):
    errors = {"PUT": [429]}

    @extend_schema(responses=EmailState)
    def get(self, request: Request) -> Response:
        """Your address for a forgotten password."""
        return _email_state(request)

    @extend_schema(request=EmailChange, responses={202: EmailState})
    def put(self, request: Request) -> Response:
        """Give an address. It counts once the link that is mailed there has been confirmed."""
        require_mail()
        check(form := EmailForm(request._request, EmailChange().run_validation(request.data)))
        mail.send_confirmation(request._request, user=listener_of(request), email=form.cleaned_data["email"])
        return _email_state(request, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Forget your address."""
        services.set_email(user=listener_of(request), email="")
        return Response(status=status.HTTP_204_NO_CONTENT)


class ConfirmEmail(APIView):
    @extend_schema(request=EmailConfirmation, responses=EmailState)
    def post(self, request: Request) -> Response:
        """Confirm your address, by the link that was mailed there."""
        user, link = listener_of(request), EmailConfirmation().run_validation(request.data)["link"]
        if link.user_id != user.pk:
            raise exceptions.ValidationError({"link": DEAD_LINK})
        services.set_email(user=user, email=link.email)
        return _email_state(request)
