"""Queries that every request makes. The ORM takes ten times as long to write one as SQLite to answer it."""

from functools import cached_property
from typing import Any

from django.db import connection, models

from . import bulk


class Slot(models.Expression):
    """Stands in a filter for a value that is given, under this name, when the query is run."""

    def __init__(self, name: str, kind: type[models.Field[Any, Any]] = models.BigIntegerField) -> None:
        super().__init__(kind())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    def parameter(self, value: Any) -> Any:
        return self.output_field.get_db_prep_value(value, connection)


class Ids(Slot):
    """For `__in`."""

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return f"({bulk.unpacking('bigint')})", [self]

    def parameter(self, value: Any) -> Any:
        return bulk.packed(value)


class Prepared:
    """A `values_list` with slots in it, turned into SQL only once."""

    def __init__(self, rows: models.QuerySet[Any, Any]) -> None:
        self._query = rows.query

    @cached_property
    def _compiled(self) -> tuple[Any, str, Any, Any]:
        compiler = self._query.chain().get_compiler(connection.alias)
        sql, parameters = compiler.as_sql()
        converters = {
            place: (functions, column)
            for place, (functions, column) in compiler.get_converters(
                [c for c, *_ in compiler.select]
            ).items()
            if not isinstance(column.output_field, models.IntegerField)  # these come as they should be
        }
        return compiler, sql, parameters, converters

    def __call__(self, **values: Any) -> list[Any]:
        compiler, sql, parameters, converters = self._compiled
        filled = [
            item.parameter(values[item.name]) if isinstance(item, Slot) else item for item in parameters
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql, filled)
            rows = cursor.fetchall()
        return list(map(tuple, compiler.apply_converters(rows, converters)) if converters else rows)
