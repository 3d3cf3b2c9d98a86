"""The browser of the tests. It can reach this machine's loopback address, and nothing else."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.servers import find

PLAIN_HOST = "music.test"  # this machine, under a name that browsers do not trust without HTTPS
CONFINED = [
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def profile(server, folder=None, other_origins=(), **options):
    """Fails if a page tries to call anything but `server` and `other_origins`, or leaves any `errors`.

    Without a `folder` it is a private window, which installs nothing.
    """
    if not (program := find("chromium") or find("chromium-browser") or find("google-chrome")):
        pytest.skip("needs chromium")
    launch, options = {"executable_path": program, "args": CONFINED}, {"reduced_motion": "reduce"} | options
    with sync_playwright() as playwright:
        if folder:
            opened = playwright.chromium.launch_persistent_context(folder, **launch, **options)
        else:
            opened = playwright.chromium.launch(**launch).new_context(**options)
        errors = opened.errors = []
        addresses = []
        opened.on(
            "console", lambda said: said.type == "error" and errors.append(f"{said.text} {said.location}")
        )
        opened.on("weberror", lambda error: errors.append(str(error.error)))
        opened.on("request", lambda request: addresses.append(urlsplit(request.url)))
        yield opened
        opened.close()
    ours = (f"127.0.0.1:{server.port}", f"{PLAIN_HOST}:{server.port}", "")  # `data:` has no host
    ours += tuple(urlsplit(origin).netloc for origin in other_origins)
    problems = [f"called {address.geturl()}" for address in addresses if address.netloc not in ours] + errors
    assert not problems, problems
