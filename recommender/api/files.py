from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView


class FileView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Only errors are JSON, and a client need not say that it accepts them."""
        return super().perform_content_negotiation(request, force=True)
