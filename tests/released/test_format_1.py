"""A data directory, a database and a backup written by 87239f2 open whole, on SQLite and PostgreSQL."""

import gzip
import json
import subprocess
import sys
import tarfile

import pytest

from tests.released.generate import OUTPUT_DIRECTORY
from tests.servers import ROOT, Instance

SHARED_TITLES = ["Blocked", "Deleted", "Jóga", "Loud", "Roads", "Sinnerman", "Skipped", "Sour Times"]


def restrict_to_shape(actual, expected):
    """Return `actual` without the keys that later versions have added."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: restrict_to_shape(actual.get(key), value) for key, value in expected.items()}
    if isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        return list(map(restrict_to_shape, actual, expected, strict=True))
    return actual


def assert_household_is_whole(site, source_directory):
    responses_path = source_directory / "responses.json"
    command = [sys.executable, "-m", "tests.released.read_instance", responses_path]
    result = json.loads(subprocess.check_output(command, env=site.env, cwd=ROOT))
    expected_responses = json.loads(responses_path.read_text())
    assert restrict_to_shape(result["responses"], expected_responses) == expected_responses
    assert result["visible_titles"] == [SHARED_TITLES, sorted([*SHARED_TITLES, "Private"])]
    assert result["familiar_titles"] == ["Private"]
    assert (result["credential"], result["password_matches"]) == ("music server password", True)
    assert (result["resent"]["stored"], result["resent"]["skipped"]) == (
        0,
        {"deleted since it was first sent": 1},
    )


@pytest.fixture
def site(request, tmp_path):
    """An instance on the runtime's database, with no broker."""
    postgres = request.config.postgres
    url = postgres.create_database() if postgres else ""
    return Instance(tmp_path, DATABASE_URL=url, MUSICREC_AUTO_TRAIN="false")


def test_data_directory_is_upgraded(site):
    source_directory = OUTPUT_DIRECTORY / ("postgresql" if site.env["DATABASE_URL"] else "sqlite")
    with tarfile.open(source_directory / "data.tar.gz") as archive:
        archive.extractall(site.folder)
    if site.env["DATABASE_URL"]:
        site.sql(gzip.decompress((source_directory / "database.sql.gz").read_bytes()).decode())
    site.manage("migrate").check_returncode()
    assert_household_is_whole(site, source_directory)


@pytest.mark.parametrize("source_database", ["sqlite", "postgresql"])
def test_backup_is_restored(site, source_database):
    source_directory = OUTPUT_DIRECTORY / source_database
    site.manage("restore", source_directory / "backup.zip").check_returncode()
    assert_household_is_whole(site, source_directory)
