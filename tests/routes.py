"""The addresses that a test of all pages visits."""

import re

from benchmarks.routes import patterns

MARKUP = "\"'><script>alert(1)</script><img src=x onerror=alert(1)>"
FORMULA = "=1+1"
_KINDS = {"history": "listens"}


def routes():
    return [f"/{pattern}" for pattern in patterns() if not re.search(r"\^|\(\?P", pattern)]


def addresses(first_id):
    """Those that take no secret. `first_id` gives the id of a row from the name of its list in the API."""

    def filled(match):
        return f"{match[1]}/{first_id(_KINDS.get(match[1], match[1]))}"

    listed = (re.sub(r"(\w+)/<int:\w+>", filled, route) for route in routes() if "<path:" not in route)
    return [address for address in listed if "<" not in address]
