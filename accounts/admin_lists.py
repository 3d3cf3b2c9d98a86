"""Admin pages that cost the same whatever the size of the table: nothing is counted, or sorted unindexed."""

from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR, ChangeList
from django.core.paginator import InvalidPage, Page, Paginator
from django.db.models import PROTECT, QuerySet
from django.http import HttpRequest

LAST_PAGE = 2_000


class UncountedPaginator(Paginator[Any]):
    """It reads one id past the page to learn whether another follows, and joins for the page's rows alone."""

    object_list: Any

    def validate_number(self, number: Any) -> int:
        if not 1 <= int(number) <= LAST_PAGE:
            raise InvalidPage
        return int(number)

    def page(self, number: int | str) -> Page[Any]:
        number = self.validate_number(number)
        start, rows = (number - 1) * self.per_page, self.object_list
        ids = list(rows.values_list("pk", flat=True)[start : start + self.per_page + 1])
        self.__dict__["count"] = start + len(ids)
        shown, unfiltered = ids[: self.per_page], rows.model.objects.all()
        unfiltered.query.select_related = rows.query.select_related
        found = unfiltered.order_by().in_bulk(shown)
        return Page([found[pk] for pk in shown if pk in found], number, self)


class UncountedList(ChangeList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if self.sortable_by == ():
            self.params.pop(ORDER_VAR, None)
        return super().get_ordering(request, queryset)

    def get_results(self, request: HttpRequest) -> None:
        self.paginator = self.model_admin.get_paginator(request, self.queryset, self.list_per_page)
        try:
            page = self.paginator.page(self.page_num)
        except InvalidPage:
            raise IncorrectLookupParameters from None
        self.result_list = page.object_list
        # As if this page were all, so that no action is offered for rows that nobody has counted.
        self.result_count = self.full_result_count = len(page)
        self.show_admin_actions = bool(page)
        self.show_full_result_count = self.can_show_all = self.multi_page = False
        self.previous_url = page.has_previous() and self.get_query_string({PAGE_VAR: page.number - 1})
        self.next_url = page.has_next() and self.get_query_string({PAGE_VAR: page.number + 1})


class BaseAdmin(admin.ModelAdmin[Any]):
    paginator = UncountedPaginator
    list_per_page = 25
    ordering: ClassVar[Any] = ("-pk",)
    sortable_by: ClassVar[Any] = ()
    show_facets = admin.ShowFacets.NEVER
    goes_with_it = ""  # what a deletion takes along

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return UncountedList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        title = str(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title[0].upper() + title[1:]})

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would read and list every row that goes too."""
        effects = [f"{obj}, with {self.goes_with_it}" if self.goes_with_it else str(obj) for obj in objs]
        obstacles = [obstacle for obj in objs for obstacle in self.obstacles_to_deleting(obj, request)]
        return effects, {self.opts.verbose_name_plural: len(effects)}, set(), obstacles

    def obstacles_to_deleting(self, obj: Any, request: HttpRequest) -> list[str]:
        keys = [relation.field for relation in obj._meta.related_objects if relation.on_delete is PROTECT]
        return [
            f"{obj} has {key.model._meta.verbose_name_plural}."
            for key in keys
            if key.model.objects.filter(**{key.name: obj}).exists()
        ]


class RecordAdmin(BaseAdmin):
    """For rows that only the application writes: they can be read and deleted."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnlyAdmin(RecordAdmin):
    """For rows that are deleted only with their owner."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
