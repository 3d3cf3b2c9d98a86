import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from accounts.management.base import InstanceCommand
from recommender.engine.evaluation.comparison import FEWEST_QUESTIONS
from recommender.selectors import evaluations
from recommender.services.evaluations import QUESTIONS, TooLittleDataError, evaluate


class Command(InstanceCommand):
    help = "Compare the algorithms on this instance's data, keeping the result for the admin, or on files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths", nargs="*", type=Path, metavar="PATH", help="anything that import_data reads"
        )
        parser.add_argument("--user", metavar="NAME", help="for files: whose listening they hold")
        parser.add_argument(
            "--questions", type=int, default=QUESTIONS, help="the most sittings or listeners to ask about"
        )
        parser.add_argument("--json", action="store_true", dest="as_json", help="print the tables as JSON")

    def handle(
        self, *args: Any, paths: list[Path], user: str | None, questions: int, as_json: bool, **options: Any
    ) -> None:
        if questions < FEWEST_QUESTIONS:
            raise CommandError(f"--questions: Use {FEWEST_QUESTIONS} or more.")
        if user and not paths:
            raise CommandError("--user says whose listening a file holds. Give the file too.")
        if paths:
            importing = ["import_data", *[f"--user={user}"] * bool(user), "--", *map(str, paths)]
            self._in_scratch_instance(
                importing, ["evaluate", f"--questions={questions}", *["--json"] * as_json]
            )
            return
        try:
            stored = evaluate(
                questions, None if as_json else lambda table: self.stdout.write(_as_text(table))
            )
        except TooLittleDataError as error:
            raise CommandError(error) from None
        if as_json:
            self.stdout.write(json.dumps(stored.tables))

    def _in_scratch_instance(self, importing: list[str], evaluating: list[str]) -> None:
        """Files go through the real import, so that they count exactly as they would on an instance."""
        with tempfile.TemporaryDirectory(prefix="musicrec-") as folder:
            env = os.environ | {"MUSICREC_DATA_DIR": folder, "DATABASE_URL": "", "REDIS_URL": ""}
            env["PYTHONPATH"] = os.pathsep.join(sys.path)
            for arguments, output in ((importing, self.stderr), (evaluating, self.stdout)):
                command = [sys.executable, "-c", "from musicrec.cli import main; main()", *arguments]
                done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
                if done.returncode:
                    raise CommandError(done.stderr.rpartition("CommandError: ")[2].strip())
                output.write(done.stdout, style_func=str, ending="")


def _as_text(table: dict[str, Any]) -> str:
    shown = evaluations.spelled(table)
    lines = [shown.header, *shown.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    body = ("   ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
    return "\n".join([shown.caption, *body, "", ""])
