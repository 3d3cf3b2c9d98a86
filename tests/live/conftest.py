import pytest
from playwright.sync_api import expect

from tests.live import chromium

expect.set_options(timeout=30_000)


@pytest.fixture
def browser(instance):
    with chromium.profile(instance, timezone_id="America/Chicago") as profile:
        yield profile
