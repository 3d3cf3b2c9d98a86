"""The admin's numeric fields, and what its pages say of an import."""

import pytest
from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from recommender.models import Job, Song
from recommender.services import jobs
from tests.app.uploading import upload
from tests.importers import exports
from tests.importers.data_sets import TRACK_LIST, import_files


def test_every_numeric_field_rejects_implausible_values(rf, admin_user):
    request, checked_fields = rf.get("/"), set()
    request.user = admin_user
    for model, model_admin in admin.site._registry.items():
        if model_admin.has_add_permission(request) or model_admin.has_change_permission(request):
            form_class = model_admin.get_form(request)
            for name, field in form_class.base_fields.items():
                if isinstance(field, forms.IntegerField):  # the base class of FloatField too
                    checked_fields.add(name)
                    for value in ("-500", "30000000", "nan", "inf"):
                        assert name in form_class({name: value}).errors, (model, name, value)
    assert checked_fields >= {"year", "duration", "tempo", "loudness", "weight", "stars"}


@pytest.mark.parametrize(
    ("values", "is_valid"),
    [
        ({"duration": -5}, False),
        ({"duration": 0}, False),
        ({"tempo": 0}, False),
        ({"year": 12}, False),
        ({"year": 1997, "duration": 0.5, "tempo": 120.5, "loudness": -7.25}, True),
        ({}, True),
    ],
)
def test_song_form_accepts_what_a_table_does(admin_client, values, is_valid):
    admin_client.post("/admin/recommender/song/add/", {"credit": "Abba", "title": "SOS"} | values)
    assert Song.objects.filter(**values).exists() == is_valid


def run_import_job(content):
    jobs.import_upload([SimpleUploadedFile("file", content)])
    jobs.run_waiting()
    return Job.objects.get()


def test_skipped_rows_are_shown_wherever_an_import_is_listed(admin_client):
    job = run_import_job(b"user,artist,title,rating\nann,A,B,4\nann,A,C,9\nann,,D,3\nann,,E,3")
    for path in ("", "recommender/job/", "recommender/import/", f"recommender/job/{job.pk}/change/"):
        assert "1 stored, 0 already here and 3 skipped, of 4 read" in admin_client.get(f"/admin/{path}").text
    assert "Skipped: 1 bad rating, 2 no artist" in admin_client.get("/admin/").text


@pytest.mark.parametrize(
    "content",
    [b"artist,title,rating\nA,B,4", exports.lines(exports.listen(exports.T))],
    ids=["table", "export"],
)
def test_only_the_command_advises_its_user_option(admin_client, tmp_path, content):
    text = admin_client.get(f"/admin/recommender/job/{run_import_job(content).pk}/change/").text
    assert "own Import page" in text
    assert "--user" not in text
    with pytest.raises(CommandError, match="--user NAME"):
        import_files(tmp_path, {"file": content})


def test_listener_who_uploads_a_data_set_is_not_advised_of_a_command_option(owner):
    error = upload(owner, TRACK_LIST)["error"]
    assert "public data set" in error
    assert "--user" not in error
