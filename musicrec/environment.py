"""Reads and checks what the environment says about this instance."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port
from platformdirs import user_data_path

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_BUCKET = re.compile(
    r"""
    (?P<scheme> https?:// ) (?P<key> [^:/?\#@]+ ) : (?P<secret> [^/?\#@]+ ) @
    (?P<host> (?: [a-zA-Z\d.-]+ | \[ [\da-f:]+ \] ) (?: :\d{1,5} )? )
    / (?P<bucket> [\w.-]+ ) (?P<folder> (?: /\w[\w.-]* )* ) /?
    (?: \?region= (?P<region> [a-zA-Z\d-]+ ) )?
    """,
    re.VERBOSE | re.ASCII,
)


def flag(name: str, *, default: bool) -> bool:
    value = os.environ.get(name, "").strip().lower()
    if value and value not in _FLAGS:
        raise ImproperlyConfigured(f"{name} is {value!r}. Use true or false.")
    return _FLAGS.get(value, default)


def get_data_directory() -> Path:
    return Path(os.environ.get("MUSICREC_DATA_DIR") or user_data_path("musicrec")).expanduser().resolve()


def origin(name: str) -> str:
    """A public address as browsers send it: scheme, host, and the port unless it is the usual one."""
    if not (value := os.environ.get(name, "").strip()):
        return ""
    url = urlsplit(value.lower())
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise ImproperlyConfigured(
            f"{name} is {value!r}. Use an address without a path: https://music.example.org"
        )
    return f"{url.scheme}://{url.netloc.removesuffix(':443' if url.scheme == 'https' else ':80')}"


def read_host_names(name: str) -> list[str]:
    """Return the hosts in the variable `name`, which separates them by commas or spaces, without ports."""
    hosts = {
        value: split_domain_port(value)[0] for value in os.environ.get(name, "").replace(",", " ").split()
    }
    if invalid := [value for value, host in hosts.items() if not host]:
        raise ImproperlyConfigured(
            f"{name} contains {invalid[0]!r}. Use host names or IP addresses without a scheme, a path "
            "or an underscore: nas,192.168.1.5"
        )
    return list(hosts.values())


def redis_url(name: str) -> str:
    """Checked here, because the error of Redis's clients would repeat a part of the password."""
    value = os.environ.get(name, "").strip()
    with suppress(ValueError):
        if (url := urlsplit(value)).port != 0 and value.count("@") == url.netloc.count("@"):
            return value
    raise ImproperlyConfigured(
        f"{name} is not an address such as redis://:password@host:6379/0. Percent-encode any / ? # @ in it."
    )


class MailServer(NamedTuple):
    """But for the sender, the options of Django's SMTP backend."""

    host: str
    port: int
    username: str
    password: str
    use_ssl: bool
    use_tls: bool
    sender: str


def mail_server(name: str, *, public_url: str) -> MailServer | None:
    """From `smtp://user:password@host:port?from=address`. An error never repeats the value."""
    if not (value := os.environ.get(name, "").strip()):
        return None
    if not public_url:
        raise ImproperlyConfigured(f"{name} needs MUSICREC_URL, from which the links in mail are made.")
    unusable = ImproperlyConfigured(
        f"{name} is not an address such as smtp://user:password@host:587?from=music@example.org. "
        "It may also be smtps://, or have tls=false. Percent-encode any / ? # in the password."
    )
    try:
        url = urlsplit(value)
        port = url.port
    except ValueError:
        raise unusable from None
    options = dict(parse_qsl(url.query.replace("+", "%2B")))
    user, ssl, tls = unquote(url.username or ""), url.scheme == "smtps", options.pop("tls", "true").lower()
    sender = options.pop("from", user if "@" in user else f"musicrec@{urlsplit(public_url).hostname}")
    if url.scheme not in ("smtp", "smtps") or not url.hostname or url.path.strip("/"):
        raise unusable
    if options or tls not in _FLAGS or "@" not in sender:
        raise unusable
    port = port or (465 if ssl else 587)
    return MailServer(
        url.hostname, port, user, unquote(url.password or ""), ssl, _FLAGS[tls] and not ssl, sender
    )


def bucket(name: str) -> dict[str, str] | None:
    """django-storages' options, from `https://key:secret@host/bucket`. An error never repeats the value."""
    if not (value := os.environ.get(name, "").strip()):
        return None
    if not (found := _BUCKET.fullmatch(value)):
        raise ImproperlyConfigured(
            f"{name} is not an address such as https://key:secret@s3.example.org/bucket. It may go on with "
            "/folder and ?region=eu-west-1. Percent-encode any / ? # @ in the secret."
        )
    return {
        "endpoint_url": found["scheme"] + found["host"],
        "access_key": unquote(found["key"]),
        "secret_key": unquote(found["secret"]),
        "bucket_name": found["bucket"],
        "location": found["folder"].strip("/"),
        "region_name": found["region"] or "us-east-1",
    }


def long_secret(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and (len(value) < 50 or len(set(value)) < 5):  # as `check --deploy` has it
        raise ImproperlyConfigured(f"{name} needs 50 random characters or more: `openssl rand -hex 32`.")
    return value


def secret_key(folder: Path) -> str:
    """The key in the data folder, made on first use."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):  # of processes that start together, the first wins
                path.hardlink_to(draft.name)
    return path.read_text().strip()
