"""Every address, from the URL configuration, so that no benchmark or test of them all can miss a new one."""

from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.urls import get_resolver


def patterns() -> list[str]:
    """As they are written, without the first slash: most are paths, and a few regular expressions."""
    found = extract_views_from_urlpatterns(get_resolver().url_patterns)
    return list(dict.fromkeys(str(pattern) for _, pattern, *_ in found))
