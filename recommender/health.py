from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from .selectors import status


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """200 whenever lists can be served, which takes only the database. The body tells of the rest."""
    try:
        now = status.read()
    except Error:
        return JsonResponse({"status": "down", "database": "down"}, status=503)
    return JsonResponse({"status": now.overall} | now.parts)
