"""Links a mix to the imports of musicrec's own export that contain it."""

from django.db import models

from .players import Mix
from .upkeep import Import


class RestoredMix(models.Model):
    """A mix that equals none of its `definition`s was edited by the listener, and outlasts every undo."""

    mix = models.ForeignKey(Mix, models.CASCADE, related_name="restorations", db_index=False)
    origin = models.ForeignKey(Import, models.CASCADE, verbose_name="import")
    definition = models.JSONField(help_text="The mix's settings in this import, by field name.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mix", "origin"], name="one_restoration_per_import")]

    def __str__(self) -> str:
        return f"Mix {self.mix_id} in import {self.origin_id}"
