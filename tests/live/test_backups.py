"""`backup` and `restore` as commands, on both databases."""

import json
import re
import resource
import subprocess
import sys
import zipfile

import pytest

from recommender.backups.archive import MANIFEST
from tests import servers
from tests.servers import ROOT, Instance

pytestmark = pytest.mark.slow

DATABASES = ["sqlite", "postgresql"]
MIGRATE = ["migrate", "--skip-checks"]


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """Makes an instance that has never been started."""
    if not servers.find("initdb"):
        pytest.skip("needs initdb")
    with servers.postgres() as postgres:
        yield lambda database="sqlite": Instance(
            tmp_path_factory.mktemp(database),
            DATABASE_URL=postgres.create_database() if database == "postgresql" else "",
        )


def run(site, *steps, piped=b""):
    """What each step gave."""
    command = [sys.executable, "-m", "tests.live.every_table", json.dumps(steps, default=str)]
    return json.loads(subprocess.check_output(command, input=piped, env=site.env, cwd=ROOT))


def data(site, name):
    return site.folder / "data" / name


def edited(backup, path, name, old, new):
    with zipfile.ZipFile(backup) as original, zipfile.ZipFile(path, "w") as copy:
        for member in original.namelist():
            content = original.read(member)
            copy.writestr(member, re.sub(old, new, content) if member == name else content)
    return path


@pytest.fixture(scope="module")
def sources(new):
    """On each database: rows in every table, and a backup taken while each table gained more."""
    made = {}
    for database in DATABASES:
        site = made[database] = new(database)
        # More than a pipe holds, so that the backup stands still early on until it is read.
        text = "SELECT string_agg(md5(n::text), '') FROM generate_series(1, 20000) n"
        text = "SELECT hex(randomblob(300000))" if database == "sqlite" else text
        padding = ["sql", f"UPDATE django_admin_log SET change_message = ({text})"]
        steps = MIGRATE, "fill", padding, "upload", "next_song", "describe"
        *_, site.upload, site.deleted_song, site.before = run(site, *steps)
        site.backup = site.folder / "backup.zip"
        with subprocess.Popen([*site.command, "backup", "-"], env=site.env, stdout=subprocess.PIPE) as backup:
            start = backup.stdout.read(1_000)
            _, site.after = run(site, "fill", "describe")
            assert backup.poll() is None
            site.backup.write_bytes(start + backup.stdout.read())
        assert backup.returncode == 0
    return made


@pytest.mark.parametrize("to", DATABASES)
@pytest.mark.parametrize("origin", DATABASES)
def test_a_backup_taken_under_writes_restores_one_moment(sources, new, origin, to):
    source, site = sources[origin], new(to)
    said, restored, song = run(
        site, ["restore", "-"], "describe", "next_song", piped=source.backup.read_bytes()
    )
    assert said.startswith("Restored")
    assert all(restored["rows"].values())
    assert restored["rows"] == source.before["rows"] != source.after["rows"]
    assert restored["rules"] == sources[to].before["rules"]
    assert song > source.deleted_song
    for name in ("secret-key", source.upload):
        assert data(site, name).read_text() == data(source, name).read_text()
    assert data(site, "secret-key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("database", DATABASES)
def test_it_replaces_data_only_when_told_and_then_wholly_or_not_at_all(sources, database, tmp_path):
    site, backup = sources[database], sources[database].backup
    for folder in ("snapshots", "uploads"):
        data(site, f"{folder}/newer").mkdir(parents=True)
        data(site, f"{folder}/newer/file").touch()
    orphans = edited(backup, tmp_path / "orphans", "tables/recommender_tag.jsonl", b".*\n", b"")
    untold, failed, untouched, later_song, erased, said, restored, song = run(
        site,
        *(["restore", backup], ["restore", orphans, "--replace"], "describe", "next_song", "erase_one"),
        *(["restore", backup, "--replace"], "describe", "next_song"),
    )
    assert "add --replace" in untold
    assert re.match("Refused.*recommender_tag", failed, re.S)
    assert (untouched, restored) == (site.after, site.before)
    assert f"now back: {erased}. Delete" in said
    assert song > later_song
    assert list(data(site, "snapshots").iterdir()) == []
    assert list(data(site, "uploads").glob("*/*")) == [data(site, site.upload)]


def test_a_damaged_or_newer_file_is_refused(sources, new, tmp_path):
    backup = sources["sqlite"].backup
    flipped = bytearray(whole := backup.read_bytes())
    flipped[9_000] ^= 1
    (tmp_path / "flipped").write_bytes(flipped)
    (tmp_path / "cut").write_bytes(whole[:-100])
    edited(backup, tmp_path / "format", MANIFEST, b'"format": 1', b'"format": 99')
    edited(backup, tmp_path / "schema", MANIFEST, b"0005_blocks", b"0999_later")
    steps = [["restore", tmp_path / name] for name in ("flipped", "cut", "format", "schema", "absent")]
    (site := new()).env["MUSICREC_SECRET_KEY"] = "another key " * 5
    said = run(site, *steps, ["restore", backup], ["backup", tmp_path / "empty"])
    reasons = ["damaged", "damaged", "newer", "newer", "No such file", "is not its key", "no instance here"]
    assert [(one, reason) for one, reason in zip(said, reasons, strict=True) if reason not in one] == []


def test_an_older_version_is_migrated_in_place_or_from_a_backup_with_no_id_reused(sources, new, tmp_path):
    songs = (
        "INSERT INTO recommender_song (id, credit, title, key, work, album, search_text, artist_id) "
        "VALUES (1, 'Björk', 'Jóga', 'a', 0, '', '', 1), (9, '', '', 'b', 0, '', '', 1)"
    )
    *_, song = run(
        new(),
        [*MIGRATE, "recommender", "0005"],
        ["sql", "INSERT INTO recommender_artist (name, key) VALUES ('Björk', 'a')"],
        ["sql", songs],
        ["sql", "DELETE FROM recommender_song WHERE id = 9"],
        ["backup", tmp_path / "old.zip"],
        *(MIGRATE, "next_song"),
    )
    assert song == 10
    for database in DATABASES:
        site = new(database)
        _, restored, song = run(site, ["restore", tmp_path / "old.zip"], "describe", "next_song")
        assert (restored["rules"], song) == (sources[database].before["rules"], 10)
        assert "add_searchsegment" in str(restored["rows"]["auth_permission"])
        assert site.sql("SELECT size FROM recommender_searchsegment") == [(1,)]


def test_a_backup_is_private_and_one_that_fails_leaves_the_last(sources, tmp_path):
    site, file = sources["postgresql"], tmp_path / "nightly.zip"
    _, mistaken = run(site, ["backup", file], ["backup", data(site, "secret-key")])
    assert "is not a backup" in mistaken
    assert file.stat().st_mode & 0o077 == 0
    last = file.read_bytes()
    failed = subprocess.run(
        [*site.command, "backup", file],
        env=site.env,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (failed.returncode, b"No backup was made" in failed.stderr) == (1, True)
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], last)
