"""The form that adds a song starts from the search that did not find it."""

import html
import re

import pytest

from tests.forms import Browser, parse_forms


@pytest.mark.parametrize(
    ("search_url", "text", "expected"),
    [
        ("/search/", 'Tape & "Hiss" #1', {"artist": "", "title": 'Tape & "Hiss" #1'}),
        ("/search/", "Jay-Z - Tape - Live", {"artist": "Jay-Z", "title": "Tape - Live"}),
        ("/search/", "known", {"artist": "", "title": "known"}),
        ("/start/artists/", "Nobody & Co", {"artist": "Nobody & Co", "title": ""}),
    ],
)
def test_form_is_prefilled_with_the_search_text(owner, search_url, text, expected):
    owner.send("songs", {"artist": "Someone", "title": "Known"})
    browser = Browser(owner.user)
    link = re.search(r'href="(/songs/add/[^"]*)"', browser.get(search_url, {"q": text}).text)[1]
    [form] = parse_forms(browser.get(html.unescape(link)))
    assert {name: form.fields[name] for name in expected} == expected
