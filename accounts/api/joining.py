"""Getting in without a token: sign-up, and forgotten passwords."""

from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, permissions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import mail, services
from accounts.forms import PASSWORD_ADVICE, NewPasswordForm, SignUpForm
from accounts.models import Link
from accounts.serializers import Strict, check

from .fields import DEAD_LINK, DeviceName, OneTimeLink, Password, TimeZone
from .tokens import NewToken, new_token


class NewAccount(Strict):
    username = serializers.CharField(max_length=150)
    password = Password(help_text=PASSWORD_ADVICE)
    time_zone = TimeZone(default="UTC")
    invitation = OneTimeLink(Link.Purpose.INVITATION, Link.Purpose.FIRST_ADMIN, required=False)
    name = DeviceName()


class Invitation(serializers.Serializer[Any]):
    url = serializers.URLField(help_text="For a browser, or `POST sign-up/`. It works once, for a week.")


class ForgetfulListener(Strict):
    name = serializers.CharField(max_length=254, help_text="A listener's name or email address.")


class PasswordByLink(Strict):
    link = OneTimeLink(Link.Purpose.SET_PASSWORD)
    password = Password(help_text=PASSWORD_ADVICE)
    name = DeviceName()


def require_mail() -> None:
    if not settings.SENDS_MAIL:
        raise exceptions.NotFound("This site sends no mail. An admin can make a link that sets a password.")


class Public(APIView):
    authentication_classes = []
    permission_classes = [permissions.AllowAny]


class SignUp(Public):
    errors = {"POST": [403]}

    @extend_schema(request=NewAccount, responses={201: NewToken})
    def post(self, request: Request) -> Response:
        """Make an account, and sign in. It takes an invitation unless the admin has opened sign-up."""
        given = NewAccount().run_validation(request.data)
        if not (link := given.get("invitation")) and not services.sign_up_is_open():
            raise exceptions.PermissionDenied("Sign-up is by invitation.", "invitation_only")
        form = SignUpForm(given | dict.fromkeys(("password1", "password2"), given["password"]), link)
        check(form, password2="password")
        try:
            services.sign_up(user=(user := form.save(commit=False)), link=link)
        except services.LinkUsedError:
            raise exceptions.ValidationError({"invitation": DEAD_LINK}) from None
        return new_token(user, given["name"])


class Invitations(APIView):
    @extend_schema(request=None, responses={201: Invitation})
    def post(self, request: Request) -> Response:
        """Invite someone to sign up. For admins."""
        if not request.user.has_perm("accounts.add_link"):
            raise exceptions.PermissionDenied("Only an admin can invite.")
        url = services.public_address(request._request, services.issue_link(Link.Purpose.INVITATION))
        return Response({"url": url}, status.HTTP_201_CREATED)


class ForgottenPassword(Public):
    errors = {"POST": [429]}

    @extend_schema(request=ForgetfulListener, responses={202: None})
    def post(self, request: Request) -> Response:
        """Mail a link that sets a password. The answer is the same whether or not anyone has that name."""
        require_mail()
        mail.send_password_links(request._request, ForgetfulListener().run_validation(request.data)["name"])
        return Response(status=status.HTTP_202_ACCEPTED)


class ResetPassword(Public):
    @extend_schema(request=PasswordByLink, responses={201: NewToken})
    def post(self, request: Request) -> Response:
        """Set a password by a link from mail or an admin, and sign in. Everything else is signed out."""
        given = PasswordByLink().run_validation(request.data)
        link, password = given["link"], given["password"]
        twice = dict.fromkeys(("new_password1", "new_password2"), password)
        check(NewPasswordForm(link.user, twice), new_password2="password")
        try:
            services.reset_password(user=link.user, password=password, link=link)
        except services.LinkUsedError:
            raise exceptions.ValidationError({"link": DEAD_LINK}) from None
        return new_token(link.user, given["name"])
