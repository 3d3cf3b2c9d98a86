from django.urls import path

from . import joining, me, tokens

urlpatterns = [
    path("sign-up/", joining.SignUp.as_view()),
    path("invitations/", joining.Invitations.as_view()),
    path("password/forgotten/", joining.ForgottenPassword.as_view()),
    path("password/reset/", joining.ResetPassword.as_view()),
    path("tokens/", tokens.Tokens.as_view()),
    path("tokens/current/", tokens.CurrentToken.as_view()),
    path("tokens/<int:pk>/", tokens.OneToken.as_view()),
    path("me/", me.Me.as_view()),
    path("me/password/", me.OwnPassword.as_view()),
    path("me/browsers/", me.Browsers.as_view()),
    path("me/email/", me.Email.as_view()),
    path("me/email/confirm/", me.ConfirmEmail.as_view()),
]
