"""Gives the suite an instance of its own, in the chosen runtime, before Django reads its settings."""

import os
import tempfile
from contextlib import ExitStack

import django.conf
import pytest
from hypothesis import settings

from tests import servers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--runtime",
        choices=["embedded", "production"],
        default="embedded",
        help="production starts PostgreSQL and Redis on loopback, and runs separate workers",
    )


def pytest_configure(config):
    stack = ExitStack()
    config.add_cleanup(stack.close)
    for name in [name for name in os.environ if name.startswith(("MUSICREC_", "DATABASE_URL", "REDIS_URL"))]:
        if name != "MUSICREC_TEST_DATA":
            del os.environ[name]  # never reach the developer's own instance
    os.environ["DJANGO_SETTINGS_MODULE"] = "musicrec.settings"
    os.environ["MUSICREC_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="musicrec-"))
    os.environ["MUSICREC_AUTO_TRAIN"] = "false"
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the tests run side by side
    config.postgres, config.missing_programs = None, []
    runs_tests = hasattr(config, "workerinput") or not config.getoption("numprocesses")
    if config.option.runtime == "production":
        config.missing_programs = [name for name in ("initdb", "redis-server") if not servers.find(name)]
        if runs_tests and not config.missing_programs:
            config.postgres = stack.enter_context(servers.postgres())
            os.environ["DATABASE_URL"] = config.postgres.create_database()
            os.environ["REDIS_URL"] = stack.enter_context(servers.Redis()).url
    django.setup()
    if not runs_tests:  # or pytest-django would read the settings in each worker before it has its servers
        del os.environ["DJANGO_SETTINGS_MODULE"]
    if not config.postgres:  # pytest-django knows SQLite only by Django's own backend
        django.conf.settings.DATABASES["default"]["TEST"]["NAME"] = ":memory:"
    config.pluginmanager.import_plugin("tests.fixtures")
    config.pluginmanager.import_plugin("tests.outside.fixtures")


def pytest_runtest_setup(item):
    if missing := item.config.missing_programs:
        pytest.skip(f"the production runtime needs {' and '.join(missing)}")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("CI"):
        print("\nNothing may skip in CI.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
