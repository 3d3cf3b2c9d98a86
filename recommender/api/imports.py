"""Uploading a history, following its import, and undoing it."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, parsers, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import listener_of
from accounts.serializers import Strict
from recommender.models import Import
from recommender.services import import_counts, uploads
from recommender.services.history import Counts

from .protocol import TooLarge

HOW = "Send the file as multipart/form-data, in a field called file."


class Busy(exceptions.APIException):
    status_code = status.HTTP_409_CONFLICT
    default_code = "busy"


class UploadParser(parsers.MultiPartParser):
    """Refuses by the headers, before any of the body is read."""

    media_type = "*/*"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        headers = parser_context["request"].headers
        length = int(headers.get("Content-Length") or 0)
        if not (media_type or "").startswith(parsers.MultiPartParser.media_type):
            raise exceptions.ParseError(HOW)
        if length > uploads.MAX_BYTES:
            raise TooLarge(f"An upload may hold at most {uploads.MAX_BYTES >> 30} GB. Send it in parts.")
        if "Transfer-Encoding" in headers and length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise TooLarge("An upload of this size needs a Content-Length, and cannot be chunked.")
        try:
            return super().parse(stream, media_type, parser_context)
        except TooManyFilesSent:
            raise TooLarge(
                f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, or zip them."
            ) from None


class Upload(Strict):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        error_messages={"required": HOW, "empty": HOW},
        help_text="One or more, which make one import.",
    )


class SkippedRow(serializers.Serializer[Any]):
    file = serializers.CharField(help_text="Within the upload; blank if that is one file.")
    row = serializers.IntegerField(help_text="Or entry, from 1; 0 for a whole file.")
    reason = serializers.CharField()
    detail = serializers.CharField()


class ImportReport(serializers.Serializer[Any]):
    read = serializers.IntegerField()
    stored = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    skipped = serializers.DictField(child=serializers.IntegerField(), help_text="By reason.")
    examples = SkippedRow(many=True, default=[])
    files_passed_over = serializers.IntegerField(default=0, help_text="Of no known format.")
    passed_over = serializers.ListField(child=serializers.CharField(), default=[], help_text="The first few.")
    ignored_columns = serializers.ListField(child=serializers.CharField(), default=[])
    ignored_sheets = serializers.ListField(child=serializers.CharField(), default=[])


class OwnImport(serializers.ModelSerializer[Import]):
    state = serializers.ChoiceField(Import.State.choices)
    stored = serializers.SerializerMethodField(
        help_text="The rows that it accounts for now, after deletions, later imports and undos."
    )
    report = ImportReport(
        source="last_report", allow_null=True, help_text="Of the last run, once it has ended."
    )

    class Meta:
        model = Import
        fields = [
            "id",
            "name",
            "format",
            "state",
            "step",
            "progress",
            "started_at",
            "error",
            "stored",
            "report",
        ]

    def get_stored(self, origin: Import) -> int:
        return self._current_counts[origin.pk].stored

    @cached_property
    def _current_counts(self) -> dict[int, Counts]:
        """Computed once for a whole page."""
        imports: Any = self.parent.instance if self.parent else [self.instance]
        return import_counts.get_current_counts(imports)


class OwnImports(generics.GenericAPIView[Import]):
    queryset = Import.objects.none()
    serializer_class = OwnImport
    errors = {"POST": [409], "DELETE": [409]}

    def get_queryset(self) -> QuerySet[Import]:
        return listener_of(self.request).import_set.order_by("-started_at", "-pk")

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Busy(str(exc)) if isinstance(exc, uploads.BusyError) else exc)


class Imports(OwnImports, generics.ListAPIView[Import]):
    """Your imports, newest first."""

    parser_classes = [UploadParser]

    @extend_schema(request={"multipart/form-data": Upload}, responses={202: OwnImport})
    def post(self, request: Request) -> Response:
        """Upload an export or a table, zipped or loose. It is imported in the background."""
        origin = uploads.submit(Upload().run_validation(request.data)["file"], user=listener_of(request))
        return Response(OwnImport(origin).data, status.HTTP_202_ACCEPTED)


class OneImport(OwnImports, generics.RetrieveAPIView[Import]):
    """One of your imports: its progress, and then its report."""

    @extend_schema(responses={202: OwnImport})
    def delete(self, request: Request, pk: int) -> Response:
        """Undo it, in the background. When that has ended, the import is gone."""
        uploads.undo_later(origin := self.get_object())
        return Response(OwnImport(origin).data, status.HTTP_202_ACCEPTED)
