from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import transaction

from accounts import services
from accounts.management.base import InstanceCommand
from accounts.models import User, fold


class Command(InstanceCommand):
    help = "Print a new API token for each listener, as name<TAB>token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", nargs="+", metavar="NAME")

    def handle(self, *args: Any, names: list[str], **options: Any) -> None:
        users = User.objects.filter(reference_set=None).in_bulk(
            [fold(name) for name in names], field_name="folded_name"
        )
        if unknown := [name for name in names if fold(name) not in users]:
            raise CommandError(f"No listener is named {', '.join(unknown)}. No token was issued.")
        with transaction.atomic():
            secrets = [services.issue_token(user=users[fold(name)], name="Command line")[1] for name in names]
        for name, secret in zip(names, secrets, strict=True):
            self.stdout.write(f"{name}\t{secret}")
