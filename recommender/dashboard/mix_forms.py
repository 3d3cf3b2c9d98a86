from typing import Any

from django import forms

from recommender.contexts import pack, unpack
from recommender.engine.context import SCHEMA
from recommender.importers.table.cells import clean
from recommender.models import Mix

MAIN_DIMENSIONS = ("activity", "mood", "weather", "time")


class MixForm(forms.ModelForm[Mix]):
    size = forms.IntegerField(label="Songs", min_value=1, max_value=Mix.LONGEST)

    class Meta:
        model = Mix
        fields = ["name", "mode", "size", "schedule", "playable"]
        labels = {"mode": "Which songs", "schedule": "Refresh"}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial.update(unpack(self.instance.context))
        for name in SCHEMA.dimensions:
            choices = [("", "any"), *((value, value) for value in SCHEMA.values(name))]
            self.fields[name] = forms.ChoiceField(choices=choices, required=False)

    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {
            "main": [self[name] for name in (*MAIN_DIMENSIONS, "mode", "size", "schedule")],
            "more": [self[name] for name in SCHEMA.dimensions if name not in MAIN_DIMENSIONS],
        }

    def clean_name(self) -> str:
        if not (name := clean(self.cleaned_data["name"])):
            raise forms.ValidationError("Give it a name.")
        return name

    def clean(self) -> None:
        chosen = self.cleaned_data
        self.instance.context = pack({name: chosen[name] for name in SCHEMA.dimensions if chosen.get(name)})
