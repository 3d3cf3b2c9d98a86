"""Times every command, endpoint and page of one instance. `table` sets several instances side by side."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "musicrec.settings")
django.setup()
