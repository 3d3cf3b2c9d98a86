"""Finds the POST forms and htmx buttons in a page, and submits them as a browser does."""

import json
from copy import deepcopy
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin

from django.test import Client


@dataclass
class Form:
    """One way to submit a form: `fields` includes the pressed button. `headers` is empty without htmx."""

    action: str
    fields: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)

    def fill(self, **values):
        return replace(self, fields=self.fields | values)


class FormParser(HTMLParser):
    def __init__(self, url):
        super().__init__()
        self.url, self.forms, self.htmx_headers = url, [], {}
        self.form, self.buttons, self.select_name = None, [], None

    def handle_starttag(self, tag, attribute_pairs):
        attributes = dict(attribute_pairs)
        name, value, input_type = (
            attributes.get("name"),
            attributes.get("value") or "",
            attributes.get("type"),
        )
        if tag == "body" and "hx-headers" in attributes:
            self.htmx_headers = json.loads(attributes["hx-headers"]) | {"HX-Request": "true"}
        if "hx-post" in attributes:
            form = Form(attributes["hx-post"], json.loads(attributes.get("hx-vals", "{}")), self.htmx_headers)
            if tag == "form":
                self.form = form
            else:
                self.forms.append(form)
        elif tag == "form" and attributes.get("method") == "post":
            self.form = Form(urldefrag(urljoin(self.url, attributes.get("action") or "")).url)
        elif not self.form:
            return
        elif input_type == "submit" or (tag == "button" and not input_type):
            self.buttons.append({name: value} if name else {})
        elif tag == "select":
            self.select_name = name
        elif tag == "option":
            if "selected" in attributes or self.select_name not in self.form.fields:
                self.form.fields[self.select_name] = value
        elif input_type in ("checkbox", "radio"):
            if name and "checked" in attributes:
                self.form.fields[name] = value or "on"
        elif tag in ("input", "textarea") and name:
            self.form.fields[name] = value

    def handle_endtag(self, tag):
        if tag == "form" and self.form:
            self.forms += [self.form.fill(**button) for button in self.buttons or [{}]]
            self.form, self.buttons = None, []


def parse_forms(response):
    parser = FormParser(response.wsgi_request.get_full_path())
    parser.feed(response.text)
    return parser.forms


class Browser(Client):
    def __init__(self, user=None):
        super().__init__(enforce_csrf_checks=True, headers={"Accept": "text/html"})
        if user:
            self.force_login(user)

    def clone(self):
        """Return a browser with the current cookies, which later responses to this one do not update."""
        other = Browser()
        other.cookies = deepcopy(self.cookies)
        return other

    def find_form(self, page_url, action=None, **fields):
        """Load `page_url` and return its first form that posts to `action` and includes `fields`."""
        forms = parse_forms(self.get(page_url))
        return next(
            form
            for form in forms
            if form.action == (action or page_url) and fields.items() <= form.fields.items()
        )

    def submit(self, form, follow=True):
        return self.post(form.action, form.fields, headers=form.headers, follow=follow)
