"""The page that imports data sets. It is for superusers, since a table can write to anyone's history."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from recommender.models import Job
from recommender.services import jobs, uploads


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class DataSetForm(forms.Form):
    upload = forms.Field(
        label="Files",
        widget=ManyFilesInput,
        required=False,
        help_text=f"Tables, data sets or archives of them: {uploads.MAX_BYTES >> 30} GB at most.",
    )
    on_the_server = forms.ChoiceField(
        label="Or, on the server",
        required=False,
        choices=lambda: [("", "Nothing"), *((name, name) for name in jobs.on_the_server())],
    )

    def clean(self) -> dict[str, Any]:
        if not self.errors and bool(self.cleaned_data["upload"]) == bool(self.cleaned_data["on_the_server"]):
            raise forms.ValidationError("Choose either files to upload, or something on the server.")
        return self.cleaned_data


@csrf_exempt  # until its size is known, since the check reads the whole body
def import_page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    if int(request.headers.get("Content-Length") or 0) > uploads.MAX_BYTES:
        messages.error(request, "That is too large to upload. Put it on the server instead.")
        return redirect("admin:import-data")
    return _import_page(request)


@csrf_protect
def _import_page(request: HttpRequest) -> HttpResponse:
    form = DataSetForm(request.POST, request.FILES) if request.method == "POST" else DataSetForm()
    if not form.is_valid():
        context = {"title": "Import a data set", "form": form, "folder": jobs.server_folder()}
        return TemplateResponse(request, "admin/import.html", admin.site.each_context(request) | context)
    if files := form.cleaned_data["upload"]:
        jobs.import_upload(files)
    else:
        jobs.ask(Job.Task.IMPORT, form.cleaned_data["on_the_server"])
    messages.success(request, "The import is in the queue. You can leave this page.")
    return redirect("admin:index")
