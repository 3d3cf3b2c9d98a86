from typing import Any

from django.core.management import CommandParser

from accounts.management.base import InstanceCommand
from recommender import conflicts
from recommender.services import training


class Command(InstanceCommand):
    help = "Build and publish a snapshot now."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--full", action="store_true", help="take nothing from the last snapshot")

    def handle(self, *args: Any, full: bool, **options: Any) -> None:
        conflicts.check_against_the_site()  # or it would publish a snapshot that the site cannot find
        self.stdout.write(f"Trained on {training.train(from_scratch=full).summary}.")
