"""Write `format_1/` with a checkout of 87239f2: `python -m tests.released.generate CHECKOUT`.

The files are committed. They hold a simulated household, whose keys and tokens protect nothing else.
"""

import gzip
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import servers

OUTPUT_DIRECTORY = Path(__file__).parent / "format_1"


def write_instance(checkout, database, database_url):
    output_directory = OUTPUT_DIRECTORY / database
    output_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as directory:
        command = sys.executable, checkout / "manage.py"
        site = servers.Instance(Path(directory), None, command, DATABASE_URL=database_url)
        site.manage("migrate").check_returncode()
        env = site.env | {"PYTHONPATH": str(checkout), "DJANGO_SETTINGS_MODULE": "musicrec.settings"}
        script = Path(__file__).with_name("fill_format_1.py")
        arguments = [sys.executable, script, output_directory / "responses.json"]
        subprocess.run(arguments, env=env | {"MUSICREC_AUTO_TRAIN": "false"}, cwd=checkout, check=True)
        for step in (["train"], ["backup", output_directory / "backup.zip"]):
            site.manage(*step).check_returncode()
        with tarfile.open(output_directory / "data.tar.gz", "w:gz") as archive:
            archive.add(site.folder / "data", "data")
    if database_url:
        dump = subprocess.check_output([servers.find("pg_dump"), "--no-owner", "--inserts", database_url])
        statements = re.sub(rb"(?m)^(\\|--).*\n", b"", dump)  # without psql's own commands, and comments
        (output_directory / "database.sql.gz").write_bytes(gzip.compress(statements))


if __name__ == "__main__":
    with servers.postgres() as postgres:
        for database, url in (("sqlite", ""), ("postgresql", postgres.create_database())):
            write_instance(Path(sys.argv[1]).resolve(), database, url)
