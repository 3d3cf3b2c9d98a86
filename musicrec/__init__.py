import os

from .celery import app as celery_app
from .compiled import cache_folder

__all__ = ["celery_app"]

os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder()))
