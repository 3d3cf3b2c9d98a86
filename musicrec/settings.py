"""Settings, all from the environment. docs/running.md lists the variables."""

import os
from pathlib import Path
from typing import Any

import dj_database_url
import django_stubs_ext
from django.http.request import split_domain_port
from django.utils.csp import CSP

from . import environment

django_stubs_ext.monkeypatch()  # lets annotations such as ModelAdmin[Song] run

DEMO = environment.flag("MUSICREC_DEMO", default=False)
AUTO_TRAIN = environment.flag("MUSICREC_AUTO_TRAIN", default=True)
DEBUG = environment.flag("MUSICREC_DEBUG", default=False)
PUBLIC_URL = environment.origin("MUSICREC_URL")

# The demo never touches a real instance, whatever the environment names.
DATABASE_URL = "" if DEMO else os.environ.get("DATABASE_URL", "")
REDIS_URL = "" if DEMO else environment.redis_url("REDIS_URL")
DATA_DIR = environment.get_data_directory()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
if DEMO:
    DATA_DIR /= "demo"
    DATA_DIR.mkdir(mode=0o700, exist_ok=True)

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "accounts",
    "recommender",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    # First, so that static files and refusals have the policy too.
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "recommender.scrobbling.cors.CorsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "musicrec.submissions.SubmissionMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "musicrec.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.views.site",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
TIME_ZONE = "UTC"
USE_I18N = False

# Database

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "musicrec.sqlite3"}
if DATABASE_URL:
    _database = dict(dj_database_url.parse(DATABASE_URL))
# Each thread keeps a connection. A pool goes on failing requests for a while after PostgreSQL is back.
_database["CONN_MAX_AGE"] = None
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "musicrec.sqlite"
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL, because an acknowledged write must survive a power cut.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000",
    }
else:
    _database["CONN_HEALTH_CHECKS"] = True
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASES = {"default": _database}

# Storage, for snapshots and uploads. Either kind replaces a file that is saved again.

STORAGES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"allow_overwrite": True},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR  # no URL serves it
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
if _bucket := None if DEMO else environment.bucket("MUSICREC_STORAGE_URL"):
    STORAGES["default"] = {"BACKEND": "musicrec.bucket.Bucket", "OPTIONS": _bucket}

# Celery and Channels

CELERY_BROKER_URL = REDIS_URL or "memory://localhost//"
CELERY_IMPORTS = ["recommender.workers"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # pending work is in the database, and the schedule catches up
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "catch-up": {"task": "recommender.train_if_due", "schedule": 10, "options": {"expires": 10}},
    "imports": {"task": "recommender.run_imports", "schedule": 5, "options": {"expires": 5}},
    "erasures": {"task": "recommender.finish_erasures", "schedule": 10, "options": {"expires": 10}},
    "jobs": {"task": "recommender.run_jobs", "schedule": 10, "options": {"expires": 10}},
    "outside": {"task": "recommender.tend_outside", "schedule": 2, "options": {"expires": 2}},
}
# Training, outside services and admins' long jobs have lanes. A worker serves all unless told otherwise.
CELERY_TASK_QUEUES: dict[str, Any] = {
    name: {"routing_key": name} for name in ("celery", "training", "outside", "jobs")
}
CELERY_TASK_ROUTES = {
    "recommender.train_step": {"queue": "training"},
    "recommender.tend_outside": {"queue": "outside"},
    "recommender.run_jobs": {"queue": "jobs"},
}
CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
if REDIS_URL:
    CELERY_WORKER_DISABLE_PREFETCH = True  # a busy worker leaves messages for an idle one
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, float] = {
        "socket_connect_timeout": 2,
        "socket_timeout": 15,
        "ack_emulation": False,  # with it, a worker that holds a message when Redis goes down crashes
    }
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # redis-py's default timeout is shorter than the layer's blocking read, and would drop idle sockets.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 15, "socket_connect_timeout": 2}]},
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.02}
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0

# Mail, for forgotten passwords

_mail = None if DEMO else environment.mail_server("MUSICREC_MAIL_URL", public_url=PUBLIC_URL)
SENDS_MAIL = bool(_mail)
_smtp: dict[str, Any] = {"timeout": 20}
if _mail:
    _smtp |= _mail._asdict()
    DEFAULT_FROM_EMAIL = _smtp.pop("sender")
MAILERS = {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": _smtp}}

# Security

GIVEN_SECRET_KEY = "" if DEMO else environment.long_secret("MUSICREC_SECRET_KEY")
SECRET_KEY = GIVEN_SECRET_KEY or environment.secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.read_host_names("MUSICREC_EXTRA_HOSTS")]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(PUBLIC_URL.partition("://")[2])[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    MIDDLEWARE.insert(0, "musicrec.proxy.BehindTLSProxy")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_HSTS_SECONDS = 365 * 86_400
    # HSTS for subdomains, and preloading, would bind hosts that are not this site's to speak for.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_NAME = "musicrec-demo" if DEMO else "musicrec"
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}
CSRF_FAILURE_VIEW = "musicrec.errors.stale_form"
DATA_UPLOAD_MAX_MEMORY_SIZE = 5 * 2**20

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["accounts.throttling.ThrottledBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
SIGN_UP_REDIRECT_URL = "start"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["recommender.api.protocol.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "recommender.api.protocol.Pagination",
    "DEFAULT_SCHEMA_CLASS": "recommender.api.schema.Schema",
    "EXCEPTION_HANDLER": "recommender.api.protocol.describe_error",
    "URL_FORMAT_OVERRIDE": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "musicrec",
    "DESCRIPTION": "What should I play right now? Get a token from `POST /api/v1/tokens/`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["recommender.api.schema.add_errors"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "musicrec.logs.Discreet",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},  # it would warn of every 4xx
}
