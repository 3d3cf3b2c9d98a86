from rest_framework import authentication, exceptions

from . import services
from .models import Token, User


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        if not (token := services.find_token(key)):
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user, token
