"""What lets processes on several machines work together."""

from django.db import models
from django.utils import timezone

from .upkeep import Import, Job

UPLOADS = "uploads"


class Process(models.Model):
    """A web process, a worker or beat, as it last described itself."""

    id = models.UUIDField(primary_key=True)
    machine = models.CharField(max_length=255)
    roles = models.JSONField(default=list)
    started_at = models.DateTimeField(default=timezone.now)
    heard_at = models.DateTimeField(default=timezone.now)
    key = models.CharField(max_length=64, help_text="A digest of its secret key.")
    storage = models.CharField(max_length=64, blank=True, help_text="The mark that it last found there.")
    is_storage_down = models.BooleanField(default=False)
    is_disk_full = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "processes"

    def __str__(self) -> str:
        kinds = sorted({role.partition("-")[0] for role in self.roles})
        return f"{', '.join(kinds)} on {self.machine}"


class Upload(models.Model):
    """A folder in the storage. The row comes first and goes last, so that no crash leaves stray files."""

    name = models.CharField(max_length=32, primary_key=True)
    origin = models.OneToOneField(Import, models.SET_NULL, null=True, blank=True)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, blank=True)
    arriving_since = models.DateTimeField(null=True, blank=True, help_text="Until it is whole, and queued.")

    def __str__(self) -> str:
        return self.folder

    @property
    def folder(self) -> str:
        return f"{UPLOADS}/{self.name}"
