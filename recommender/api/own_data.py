"""A listener's own data: taking it away, keeping it private, and deleting it."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.forms import DeletionForm
from accounts.serializers import Strict, check
from recommender.services import erasure, exporting, privacy

from .files import FileView


class PrivacyChoice(Strict):
    private = serializers.BooleanField(
        help_text="Keeps your listening out of other people's recommendations."
    )


class DeletionProof(Strict):
    confirm = serializers.CharField(trim_whitespace=False, help_text="Your password; without one, your name.")


class Export(FileView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Everything of yours, as a zip of CSV files that `POST imports/` and `import_data` read back."""
        headers = {
            "Content-Disposition": 'attachment; filename="musicrec-export.zip"',
            "Cache-Control": "no-store",
        }
        return StreamingHttpResponse(
            exporting.archive(listener_of(request)), "application/zip", headers=headers
        )


class Privacy(APIView):
    @extend_schema(responses=PrivacyChoice)
    def get(self, request: Request) -> Response:
        """Whether your listening is kept out of other people's recommendations."""
        return Response({"private": listener_of(request).keeps_listening_private})

    @extend_schema(request=PrivacyChoice, responses=PrivacyChoice)
    def post(self, request: Request) -> Response:
        """Choose. It holds from the next training run."""
        privacy.keep_private(listener_of(request), **PrivacyChoice().run_validation(request.data))
        return self.get(request)


class DeleteAccount(APIView):
    errors = {"POST": [429]}

    @extend_schema(request=DeletionProof, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete your account and all that you did. This cannot be undone."""
        check(DeletionForm(request._request, DeletionProof().run_validation(request.data)))
        erasure.erase(listener_of(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
