from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error

from tests.live import chromium
from tests.outside.stand_ins import OpenMeteo


def test_a_page_that_calls_another_host_reaches_nothing_and_fails_its_test():
    """The other host is the test's own server, under a name that the browser was not given."""
    with OpenMeteo() as server:
        port = urlsplit(server.address).port
        with (
            pytest.raises(AssertionError, match="called http://localhost"),
            chromium.profile(SimpleNamespace(port=port)) as profile,
            pytest.raises(Error, match="ERR_NAME_NOT_RESOLVED"),
        ):
            profile.new_page().goto(f"http://localhost:{port}/")
        assert server.requests == []
