from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm, SetPasswordForm
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from . import services
from .access import listener_of
from .models import Link, Token, User, fold, time_zones

PASSWORD_ADVICE = "At least 8 characters, and not a common one."


def check_password(request: HttpRequest, given: str) -> None:
    """A wrong one counts as a failed sign-in."""
    if not authenticate(request, username=listener_of(request).username, password=given):
        raise forms.ValidationError("That is not your password.")


class OwnPasswordField(forms.CharField):
    def __init__(self, label: str = "Your password") -> None:
        widget = forms.PasswordInput({"autocomplete": "current-password"})
        super().__init__(label=label, strip=False, widget=widget)


class _LongSelect(forms.Select):
    """Django renders a template for each option, which for 600 zones is most of a page's time."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" * (key == value), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, options)


class TimeZoneField(forms.ChoiceField):
    def __init__(self, **attributes: Any) -> None:
        super().__init__(
            choices=lambda: [(name, name.replace("_", " ")) for name in time_zones()],
            initial="UTC",
            help_text="Tells your mornings from your evenings.",
            widget=_LongSelect(attributes),
        )


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That name and password do not match."
    }


class SignUpForm(BaseUserCreationForm[User]):
    time_zone = TimeZoneField(**{"data-detect-zone": True})

    class Meta:
        model = User
        fields = ["username", "password1", "password2", "time_zone"]

    def __init__(self, data: Any, link: Link | None) -> None:
        self.first_admin = bool(link and link.purpose == Link.Purpose.FIRST_ADMIN)
        # Whoever runs the instance may have imported their history before making an account.
        imported = services.without_password(data.get("username", "")) if data and self.first_admin else None
        super().__init__(data, instance=imported)
        self.fields["username"].widget.attrs["autocomplete"] = "username"
        self.fields["password1"].help_text = PASSWORD_ADVICE
        self.fields["password2"].help_text = ""


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(user, data)
        self.fields["new_password1"].help_text = PASSWORD_ADVICE
        self.fields["new_password2"].help_text = ""


class PasswordChangeForm(NewPasswordForm):
    password = OwnPasswordField("Current password")
    revoke_tokens = forms.BooleanField(
        label="Sign out my apps and devices too",
        help_text="Best if someone else may know the old password. Scrobblers then need a new token.",
        initial=True,
        required=False,
    )
    field_order = ["password"]

    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(listener_of(request), data)
        self.request = request

    def clean_password(self) -> None:
        check_password(self.request, self.cleaned_data["password"])


class EmailForm(forms.Form):
    """Asks for the password, since whoever chooses the address can then choose a new password."""

    email = forms.EmailField(
        label="Email address", max_length=254, widget=forms.EmailInput({"autocomplete": "email"})
    )
    password = OwnPasswordField()

    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(data)
        self.request = request

    def clean_password(self) -> None:
        check_password(self.request, self.cleaned_data["password"])


class ForgottenPasswordForm(forms.Form):
    name = forms.CharField(
        label="Your name or email address",
        max_length=254,
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )


class TimeZoneForm(forms.Form):
    time_zone = TimeZoneField()


class TokenForm(forms.ModelForm[Token]):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "Name of the app or device"}


class DeletionForm(forms.Form):
    """Asks for the password, so that a token or an open browser is not enough. Without one, for the name."""

    confirm = forms.CharField(label="Your name", strip=False)

    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(data)
        self.request, self.user = request, listener_of(request)
        if self.user.has_usable_password():
            self.fields["confirm"] = OwnPasswordField()

    def clean_confirm(self) -> None:
        given = self.cleaned_data["confirm"]
        if self.user.has_usable_password():
            check_password(self.request, given)
        elif fold(given) != self.user.folded_name:
            raise forms.ValidationError("That is not your name.")
