from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from . import settings_views, views
from .forms import SignInForm

urlpatterns = [
    path(
        "sign-in/",
        LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm),
        name="sign-in",
    ),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("sign-up/", views.sign_up, name="sign-up"),
    path("join/<slug:secret>/", views.sign_up, name="join"),
    path("forgotten/", views.forgotten_password, name="forgotten-password"),
    path("password/<slug:secret>/", views.set_password, name="set-password"),
    path("", settings_views.page, name="settings"),
    path("password/", settings_views.change_password, name="change-password"),
    path("email/", settings_views.change_email, name="change-email"),
    path("email/remove/", settings_views.remove_email, name="remove-email"),
    path("email/confirm/<slug:secret>/", settings_views.confirm_email, name="confirm-email"),
    path("browsers/sign-out/", settings_views.sign_out_browsers, name="sign-out-browsers"),
    path("tokens/", settings_views.add_token, name="add-token"),
    path("tokens/<int:token_id>/revoke/", settings_views.revoke_token, name="revoke-token"),
    path("invite/", settings_views.invite, name="invite"),
]
