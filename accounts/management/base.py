from typing import Any

from django.core.management import BaseCommand, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


class InstanceCommand(BaseCommand):
    """A command that works on a new or upgraded instance with no `migrate` before it."""

    requires_system_checks = []  # they load every view, and the engine with them

    def execute(self, *args: Any, **options: Any) -> Any:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        return super().execute(*args, **options)
