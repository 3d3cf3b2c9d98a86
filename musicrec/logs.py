import logging
import re
from typing import Any

_SECRETS = re.compile(
    r"""
      (?: (?<=/) | (?<=%2F) ) [\w-]{32} (?! [\w-] | \.py )  # the end of a one-time link
    | \b [0-9a-f]{40} \b                                    # a token
    | (?<=://) [^\s/]+ (?=@)                                # the name and password in an address
    """,
    re.VERBOSE,
)


class Discreet(logging.Formatter):
    """Blanks secrets by their shape, in tracebacks too: an error is logged with the path that met it."""

    def format(self, record: logging.LogRecord) -> str:
        return _SECRETS.sub("[secret]", super().format(record))


def keep_discreet(logger: logging.Logger, **details: Any) -> None:
    """For Celery, which replaces the handlers of the settings with its own."""
    for handler in logger.handlers:
        handler.setFormatter(Discreet("%(asctime)s %(levelname)s %(processName)s %(name)s: %(message)s"))
