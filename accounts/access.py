from typing import cast

from django.http import HttpRequest, QueryDict
from rest_framework.request import Request

from .models import User


def listener_of(request: HttpRequest | Request) -> User:
    """The listener who made a request, in a view that has required a sign-in."""
    return cast(User, request.user)


def submitted(request: HttpRequest) -> QueryDict | None:
    """The data for a form: none until it is posted."""
    return request.POST if request.method == "POST" else None
