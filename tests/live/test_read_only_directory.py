"""A command that cannot write to the data directory says so, without a traceback."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import get_commands

from tests.servers import ROOT

ARGUMENTS = {
    "backup": ["../backup.zip"],
    "import_data": ["../songs.csv"],
    "issue_token": ["ann"],
    "restore": ["../backup.zip", "--replace"],
    "serve": ["--port", "0"],
}
# One process runs every command, since each start takes seconds. An uncaught error fails it.
RUNNER = """
import json, sys
from musicrec.cli import main
for arguments in json.loads(sys.argv[1]):
    sys.argv = ["musicrec", *arguments]
    try:
        main()
    except SystemExit as error:
        print(f"{arguments[0]} failed: {error.code}", file=sys.stderr)
"""
# Without this capability, root obeys file permissions as any other user does.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


def run_commands(command_names, data_directory, working_directory):
    """Return the standard error of the commands."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_URL")}
    commands = json.dumps([[name, *ARGUMENTS.get(name, [])] for name in command_names])
    return subprocess.run(
        [*UNPRIVILEGED, sys.executable, "-c", RUNNER, commands],
        env=environment | {"MUSICREC_DATA_DIR": str(data_directory), "PYTHONPATH": str(ROOT)},
        cwd=working_directory,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    ).stderr


@pytest.mark.parametrize("state", ["not created", "empty", "in use"])
def test_every_command_reports_a_read_only_data_directory(tmp_path, state):
    names = [name for name, app in get_commands().items() if app in ("accounts", "recommender")]
    assert set(names) >= {*ARGUMENTS, "train", "migrate"}
    (read_only_directory := tmp_path / "read-only").mkdir()
    data_directory = read_only_directory / "data" if state == "not created" else read_only_directory
    (tmp_path / "songs.csv").write_text("user,artist,title,rating\nann,A,B,4")
    if state == "in use":
        assert "failed" not in run_commands(["import_data", "backup"], data_directory, read_only_directory)
    for path in (*read_only_directory.rglob("*"), read_only_directory):
        path.chmod(0o500)

    output = run_commands(names, data_directory, read_only_directory)

    assert "Traceback" not in output
    for name in names:
        assert f"{name} failed: " in output
    assert f"serve failed: CommandError: Cannot write to the data directory {data_directory}" in output
