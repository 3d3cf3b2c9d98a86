"""Django's storage in an S3-compatible bucket, for machines that share no disk."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


def _failing_as_files_do(method: Callable[..., Any]) -> Callable[..., Any]:
    """With an OSError, so that callers need know nothing of boto."""

    @wraps(method)
    def call(*args: Any, **options: Any) -> Any:
        try:
            return method(*args, **options)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise ConnectionError(f"The bucket cannot be used: {error}") from error

    return call


class Bucket(S3Storage):  # type: ignore[misc]
    max_memory_size = 8 * 2**20  # django-storages would hold a file of any size in memory
    object_parameters = {"ContentType": "application/octet-stream"}  # some servers unpack what is called gzip
    client_config = Config(
        connect_timeout=2,
        read_timeout=10,
        retries={"mode": "standard", "total_max_attempts": 2},
        # Not every server knows Amazon's newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if hasattr(os, "register_at_fork"):  # a worker's children must not share its connections
            os.register_at_fork(after_in_child=lambda: self.__setstate__(self.__getstate__()))

    @_failing_as_files_do
    def _open(self, name: str, mode: str = "rb") -> Any:
        return super()._open(name, mode).open()  # which downloads it now, and not at the first read

    _save = _failing_as_files_do(S3Storage._save)
    delete = _failing_as_files_do(S3Storage.delete)
    exists = _failing_as_files_do(S3Storage.exists)
    listdir = _failing_as_files_do(S3Storage.listdir)
