import json
import sys
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from accounts.management.base import InstanceCommand
from accounts.models import User
from recommender import bulk
from recommender.importers.table.cells import clean
from recommender.services import bundles
from recommender.services.history import Counts
from recommender.services.import_advice import convert_advice_for_command
from recommender.services.reports import Report


class Command(InstanceCommand):
    help = "Import songs, ratings and plays from files, folders or archives. Formats are told by content."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument(
            "--user", metavar="NAME", help="whose ratings and plays these are, whatever the file says"
        )
        parser.add_argument("--json", action="store_true", dest="as_json", help="print the counts as JSON")

    def handle(self, *args: Any, paths: list[Path], user: str | None, as_json: bool, **options: Any) -> None:
        self.stderr.style_func = None
        name = None if user is None else _valid_name(user.strip())
        total, failures = Counts(), []
        for path, report in zip(paths, _import(paths, name), strict=True):
            counts = report.counts
            total.add(counts)
            problems = convert_advice_for_command("".join(f"\n  {line}" for line in _problems(report)))
            if counts.valid_row_count or not (counts.skipped or report.error):
                figures = counts.as_dict() | {"skipped": counts.skipped.total()}
                summary = ", ".join(f"{count:,} {what}" for what, count in figures.items())
                (self.stderr if as_json else self.stdout).write(f"{path}: {summary}{problems}")
                if report.error:
                    failures.append(f"{path}: {report.error}")
            else:
                failures.append(f"{path}: {report.error or 'no row could be used.'}{problems}")
        if as_json:
            self.stdout.write(json.dumps(total.as_dict()))
        if failures:
            raise CommandError(convert_advice_for_command("\n".join(failures)))


def _valid_name(name: str) -> str:
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError as error:
        raise CommandError(f"--user: {' '.join(error.messages)}") from None
    return name


@bulk.seldom_collecting()
def _import(paths: list[Path], owner_name: str | None) -> list[Report]:
    # A log gets a line now and then; a terminal a moving bar. Quick imports show neither.
    pause = 0.1 if sys.stderr.isatty() else 2
    layout = "{desc} {percentage:3.0f}% {bar} {elapsed}"
    with tqdm(total=1, bar_format=layout, delay=0.5, mininterval=pause, miniters=0, leave=False) as bar:

        def show(step: str, fraction: float) -> None:
            bar.set_description_str(clean(step), refresh=False)
            bar.update(fraction - bar.n)

        return bundles.import_paths(paths, owner_name=owner_name, progress=show)


def _problems(report: Report) -> list[str]:
    lines = []
    for reason, count in report.counts.skipped.most_common():
        lines.append(f"{reason}: {count:,}")
        for example in report.examples[reason]:
            row = f"row {example.row}" if example.row else ""
            if place := ", ".join(filter(None, [clean(example.file), row])):
                lines.append(f"  {place}: {example.detail}")
    if report.strays:
        more = report.strays - len(report.stray_names)
        names = ", ".join(map(clean, report.stray_names))
        lines.append(f"passed over: {names}" + (f" and {more:,} more" if more else ""))
    for kind, ignored in (("columns", report.ignored_columns), ("sheets", report.ignored_sheets)):
        if ignored:
            lines.append(f"ignored {kind}: {', '.join(ignored)}")
    return lines
