"""The songs that all listeners share. The keys come from `recommender.identity`."""

from typing import Any
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Now

from recommender.importers.records import MAX_NAME_LENGTH, MAX_TAG_LENGTH
from recommender.importers.tags import normalise


class Artist(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=32, unique=True, editable=False)

    def __str__(self) -> str:
        return self.name


class ArtistAlias(models.Model):
    """A name that an artist had before a merge or a correction. An artist who has it now comes first."""

    artist = models.ForeignKey(Artist, models.CASCADE, related_name="aliases")
    key = models.CharField(max_length=32, unique=True)
    former_name = models.CharField(max_length=MAX_NAME_LENGTH)

    class Meta:
        verbose_name_plural = "artist aliases"

    def __str__(self) -> str:
        return self.former_name


class Tag(models.Model):
    name = models.CharField(max_length=MAX_TAG_LENGTH)
    key = models.CharField(max_length=MAX_TAG_LENGTH, unique=True, editable=False)

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = normalise(self.name).key
        super().save(*args, **kwargs)

    def clean(self) -> None:
        if twin := Tag.objects.filter(key=normalise(self.name).key).exclude(pk=self.pk).first():
            raise ValidationError({"name": f"That is a spelling of the tag “{twin}”."})


class Song(models.Model):
    id = models.AutoField(primary_key=True)  # 32 bits, as in the engine's records
    credit = models.CharField("artist", max_length=MAX_NAME_LENGTH, help_text="As shown, with any guests.")
    title = models.CharField(max_length=MAX_NAME_LENGTH)
    artist = models.ForeignKey(Artist, models.PROTECT, related_name="songs", editable=False)
    key = models.CharField(max_length=32, unique=True, editable=False)
    work = models.BigIntegerField(editable=False, help_text="Equal for the versions of one song.")

    album = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    duration = models.FloatField(null=True, blank=True, help_text="Seconds.")
    tempo = models.FloatField(null=True, blank=True, help_text="Beats a minute.")
    loudness = models.FloatField(null=True, blank=True, help_text="Decibels.")
    tags = models.ManyToManyField(Tag, through="SongTag", related_name="songs")
    changed_at = models.DateTimeField(auto_now=True, db_default=Now(), db_index=True)

    def __str__(self) -> str:
        return f"{self.credit} – {self.title}"

    @property
    def tag_names(self) -> list[str]:
        return [link.tag.name for link in self.songtag_set.all()]


class Tagging(models.Model):
    tag = models.ForeignKey(Tag, models.CASCADE)
    weight = models.FloatField(
        db_default=1.0,
        default=1.0,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="From 0 to 1.",
    )

    class Meta:
        abstract = True
        ordering = ["-weight", "id"]

    def __str__(self) -> str:
        return str(self.tag)


class SongTag(Tagging):
    song = models.ForeignKey(Song, models.CASCADE, db_index=False)

    class Meta(Tagging.Meta):
        constraints = [models.UniqueConstraint(fields=["song", "tag"], name="one_weight_per_song_and_tag")]


class ArtistTag(Tagging):
    """A change to one touches `changed_at` of the artist's songs, as a change to their own tags does."""

    artist = models.ForeignKey(Artist, models.CASCADE, db_index=False)

    class Meta(Tagging.Meta):
        constraints = [
            models.UniqueConstraint(fields=["artist", "tag"], name="one_weight_per_artist_and_tag")
        ]


class SongSpelling(models.Model):
    """A song exactly as some source named it, so that a better matching rule can be applied again."""

    song = models.ForeignKey(Song, models.CASCADE, related_name="spellings")
    artist = models.CharField(max_length=MAX_NAME_LENGTH)
    title = models.CharField(max_length=MAX_NAME_LENGTH)
    album = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    source_ids = models.TextField(blank=True, help_text="The source's own ids, as scheme:id, between spaces.")
    digest = models.CharField(max_length=32, unique=True, editable=False)

    class Meta:
        indexes = [models.Index(fields=["source_ids"], name="spellings_by_source_ids")]

    def __str__(self) -> str:
        return f"{self.artist} – {self.title}"


class SongAlias(models.Model):
    """The key, and after a merge the id, by which a song was once known. Both still resolve."""

    song = models.ForeignKey(Song, models.CASCADE, related_name="aliases")
    key = models.CharField(max_length=32, db_index=True)
    former_id = models.IntegerField(null=True, unique=True)
    former_name = models.TextField()

    class Meta:
        verbose_name_plural = "song aliases"

    def __str__(self) -> str:
        return self.former_name


class SearchSegment(models.Model):
    """A part of the search index. It is replaced, never changed, so a process may keep it by its id."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    size = models.PositiveIntegerField(help_text="Songs.")
    first_song = models.IntegerField()
    last_song = models.IntegerField()
    packed = models.BinaryField()  # last, so that SQLite reads the others without passing over it

    def __str__(self) -> str:
        return f"The words of {self.size:,} songs"
