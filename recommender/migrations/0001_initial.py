import uuid

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import recommender.contexts


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Artist",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=500)),
                ("key", models.CharField(editable=False, max_length=32, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="HistoryVersion",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
                ("revision", models.BigIntegerField(db_default=0)),
                (
                    "last_edit",
                    models.BigIntegerField(
                        db_default=0, help_text="The last revision that made a song stale."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MsdId",
            fields=[
                ("id", models.CharField(max_length=18, primary_key=True, serialize=False)),
            ],
            options={
                "verbose_name": "Million Song Dataset id",
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                ("key", models.CharField(editable=False, max_length=80, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="TrainingRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("summary", models.CharField(blank=True, max_length=255)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("format", models.CharField(max_length=32)),
                (
                    "digest",
                    models.CharField(help_text="Of the content and the owner.", max_length=32, unique=True),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "report",
                    models.JSONField(
                        blank=True, default=dict, help_text="The counts of the first complete run."
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Similars",
            fields=[
                (
                    "track",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="recommender.msdid",
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
            options={
                "verbose_name": "similar tracks",
                "verbose_name_plural": "similar tracks",
            },
        ),
        migrations.CreateModel(
            name="Timbre",
            fields=[
                (
                    "track",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="recommender.msdid",
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Song",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                (
                    "credit",
                    models.CharField(
                        help_text="As shown, with any guests.", max_length=500, verbose_name="artist"
                    ),
                ),
                ("title", models.CharField(max_length=500)),
                ("key", models.CharField(editable=False, max_length=32, unique=True)),
                (
                    "work",
                    models.BigIntegerField(editable=False, help_text="Equal for the versions of one song."),
                ),
                ("search_text", models.TextField(editable=False)),
                ("album", models.CharField(blank=True, max_length=500)),
                ("year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("duration", models.FloatField(blank=True, help_text="Seconds.", null=True)),
                ("tempo", models.FloatField(blank=True, help_text="Beats a minute.", null=True)),
                ("loudness", models.FloatField(blank=True, help_text="Decibels.", null=True)),
                (
                    "changed_at",
                    models.DateTimeField(
                        auto_now=True, db_default=django.db.models.functions.datetime.Now(), db_index=True
                    ),
                ),
                (
                    "artist",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="songs",
                        to="recommender.artist",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="msdid",
            name="song",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="msd_ids", to="recommender.song"
            ),
        ),
        migrations.CreateModel(
            name="Listen",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "context",
                    models.CharField(
                        blank=True,
                        help_text="As stated: activity=working,mood=calm",
                        max_length=255,
                        validators=[recommender.contexts.validate_packed],
                    ),
                ),
                ("started_at", models.DateTimeField()),
                (
                    "utc_offset",
                    models.IntegerField(
                        blank=True, help_text="Seconds, where the source gave a local time.", null=True
                    ),
                ),
                ("played_seconds", models.PositiveIntegerField(blank=True, null=True)),
                ("skipped", models.BooleanField(default=False)),
                ("revision", models.BigIntegerField(editable=False)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
                (
                    "song",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="recommender.song"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SongAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=32)),
                ("former_id", models.IntegerField(null=True, unique=True)),
                ("former_name", models.TextField()),
                (
                    "song",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="recommender.song",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "song aliases",
            },
        ),
        migrations.CreateModel(
            name="SongSpelling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("artist", models.CharField(max_length=500)),
                ("title", models.CharField(max_length=500)),
                ("album", models.CharField(blank=True, max_length=500)),
                (
                    "source_ids",
                    models.TextField(
                        blank=True, help_text="The source's own ids, as scheme:id, between spaces."
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=32, unique=True)),
                (
                    "song",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spellings",
                        to="recommender.song",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "context",
                    models.CharField(
                        blank=True,
                        help_text="As stated: activity=working,mood=calm",
                        max_length=255,
                        validators=[recommender.contexts.validate_packed],
                    ),
                ),
                ("source", models.CharField(editable=False, max_length=32)),
                (
                    "stars",
                    models.PositiveSmallIntegerField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ]
                    ),
                ),
                ("rated_at", models.DateTimeField(editable=False, null=True)),
                ("utc_offset", models.IntegerField(editable=False, null=True)),
                (
                    "origin",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="recommender.import",
                        verbose_name="import",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
                (
                    "song",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="recommender.song"
                    ),
                ),
                (
                    "spelling",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="recommender.songspelling",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PlayTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "context",
                    models.CharField(
                        blank=True,
                        help_text="As stated: activity=working,mood=calm",
                        max_length=255,
                        validators=[recommender.contexts.validate_packed],
                    ),
                ),
                ("source", models.CharField(editable=False, max_length=32)),
                ("plays", models.PositiveIntegerField()),
                (
                    "origin",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="recommender.import",
                        verbose_name="import",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
                (
                    "song",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="recommender.song"
                    ),
                ),
                (
                    "spelling",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="recommender.songspelling",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ListenReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "context",
                    models.CharField(
                        blank=True,
                        help_text="As stated: activity=working,mood=calm",
                        max_length=255,
                        validators=[recommender.contexts.validate_packed],
                    ),
                ),
                ("source", models.CharField(editable=False, max_length=32)),
                ("started_at", models.DateTimeField()),
                (
                    "utc_offset",
                    models.IntegerField(
                        blank=True, help_text="Seconds, where the source gave a local time.", null=True
                    ),
                ),
                ("played_seconds", models.PositiveIntegerField(blank=True, null=True)),
                ("skipped", models.BooleanField(default=False)),
                (
                    "listen",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="recommender.listen",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="recommender.import",
                        verbose_name="import",
                    ),
                ),
                (
                    "spelling",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="recommender.songspelling",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StaleSong",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.BigIntegerField()),
                ("marked_at", models.DateTimeField(db_index=True)),
                (
                    "song",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="recommender.song",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SongTag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "weight",
                    models.FloatField(
                        db_default=1.0,
                        default=1.0,
                        help_text="From 0 to 1.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "song",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="recommender.song"
                    ),
                ),
                ("tag", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="recommender.tag")),
            ],
            options={
                "ordering": ["-weight", "id"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="song",
            name="tags",
            field=models.ManyToManyField(
                related_name="songs", through="recommender.SongTag", to="recommender.tag"
            ),
        ),
        migrations.CreateModel(
            name="ArtistTag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "weight",
                    models.FloatField(
                        db_default=1.0,
                        default=1.0,
                        help_text="From 0 to 1.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "artist",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="recommender.artist"
                    ),
                ),
                ("tag", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="recommender.tag")),
            ],
            options={
                "ordering": ["-weight", "id"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ArtistTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("plays", models.PositiveIntegerField()),
                (
                    "artist",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="recommender.artist"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "artist"), name="one_total_per_artist")
                ],
            },
        ),
        migrations.CreateModel(
            name="ContextStatement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("dimension", models.CharField(max_length=32)),
                (
                    "value",
                    models.CharField(
                        blank=True, help_text="Blank where the listener cleared it.", max_length=32
                    ),
                ),
                ("sensed", models.BooleanField(default=False)),
                ("stated_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["user", "stated_at"], name="statements_by_time")],
            },
        ),
        migrations.CreateModel(
            name="Friendship",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "friend",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "friend"), name="one_row_per_friend")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="listen",
            index=models.Index(fields=["user", "started_at"], name="listens_by_time"),
        ),
        migrations.AddIndex(
            model_name="listen",
            index=models.Index(fields=["user", "revision"], name="listens_by_revision"),
        ),
        migrations.AddIndex(
            model_name="listen",
            index=models.Index(fields=["song", "user"], name="listens_by_song"),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(fields=["song"], name="ratings_by_song"),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(
                fields=("user", "song", "context"), name="one_rating_per_context"
            ),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.CheckConstraint(
                condition=models.Q(("stars__range", (1, 5))), name="one_to_five_stars"
            ),
        ),
        migrations.AddIndex(
            model_name="playtotal",
            index=models.Index(fields=["song"], name="totals_by_song"),
        ),
        migrations.AddConstraint(
            model_name="playtotal",
            constraint=models.UniqueConstraint(
                fields=("user", "song", "context", "source"), name="one_total_per_source"
            ),
        ),
        migrations.AddIndex(
            model_name="stalesong",
            index=models.Index(fields=["user", "revision"], name="stale_songs_by_revision"),
        ),
        migrations.AddConstraint(
            model_name="songtag",
            constraint=models.UniqueConstraint(fields=("song", "tag"), name="one_weight_per_song_and_tag"),
        ),
        migrations.AddConstraint(
            model_name="artisttag",
            constraint=models.UniqueConstraint(
                fields=("artist", "tag"), name="one_weight_per_artist_and_tag"
            ),
        ),
    ]
