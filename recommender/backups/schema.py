"""The tables as some set of migrations leaves them, which need not be this version's newest."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from .tables import Model

Migration = tuple[str, str]  # its app and name


def applied() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_known(migrations: Collection[Migration]) -> bool:
    return set(migrations) <= set(MigrationLoader(None).graph.nodes)


def models_after(migrations: Collection[Migration]) -> dict[str, Model]:
    """By table. Those that join two others are included."""
    nodes: Any = list(migrations)
    models = MigrationLoader(None).project_state(nodes).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def own_tables() -> list[str]:
    """Those of any version of musicrec that the database has now."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


@contextmanager
def creating(migrations: Collection[Migration]) -> Iterator[dict[str, Model]]:
    """Empty tables to fill. Their indexes are built, and their references checked, once and at the end."""
    recorder = MigrationRecorder(connection)
    for migration in migrations:
        recorder.record_applied(*migration)
    models = models_after(migrations)
    with connection.schema_editor(atomic=False) as editor:  # its own would stay open if a check failed
        for model in models.values():
            if not model._meta.auto_created:
                editor.create_model(model)
        yield models


def migrate() -> None:
    """Inside the caller's transaction."""

    def settle(action: str, *details: Any) -> None:
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()  # it alters no table that has checks pending

    executor = MigrationExecutor(connection, settle)
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)  # permissions for new models
