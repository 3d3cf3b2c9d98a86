"""How a button is answered. A change is an event, on which the page fetches again."""

from typing import NamedTuple

from django.forms import BaseForm
from django.http import HttpResponse, HttpResponseBadRequest
from django_htmx.http import trigger_client_event


class Offer(NamedTuple):
    """A second button in a notice, which posts `values` to `url`."""

    label: str
    url: str
    values: dict[str, object]
    confirmation: str = ""  # the question to ask first, if any


def changed(
    notice: str = "", undo: str = "", *, offer: Offer | None = None, **values: object
) -> HttpResponse:
    """With `undo`, the notice has a button that posts `values` to that address."""
    detail = {"notice": notice, "undo": {"url": undo, "values": values} if undo else None}
    if offer:
        detail["offer"] = offer._asdict()
    return trigger_client_event(HttpResponse(status=204), "changed", detail)


def refused(form: BaseForm) -> HttpResponse:
    problems = " ".join(f"{field}: {' '.join(map(str, errors))}" for field, errors in form.errors.items())
    return HttpResponseBadRequest(problems, content_type="text/plain; charset=utf-8")
