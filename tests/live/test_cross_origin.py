"""A page on another origin scrobbles as Web Scrobbler does without its host permission."""

from tests.live import chromium
from tests.outside.helpers import listen
from tests.outside.stand_ins import StandIn

SUBMIT_SCRIPT = """async ([url, token, body]) => {
    const headers = {"Content-Type": "application/json; charset=UTF-8", Authorization: `Token ${token}`};
    const response = await fetch(url, {method: "POST", headers, body: JSON.stringify(body)});
    return response.json();
}"""


class BlankPage(StandIn):
    def answer(self, request):
        return 200, b"<!doctype html><title>Player</title>", {"Content-Type": "text/html"}


def test_cross_origin_page_submits_a_listen(instance):
    (instance.folder / "one.csv").write_text("user,artist,title,rating\nann,A,One,5")
    instance.manage("import_data", "one.csv")
    token = instance.token("ann")
    instance.serve()
    body = {"listen_type": "single", "payload": [listen("Two", submission_client="Web Scrobbler")]}
    # The page has its own server: musicrec's CSP forbids cross-origin requests from musicrec's pages.
    with (
        BlankPage() as page_server,
        chromium.profile(instance, other_origins=[page_server.address]) as profile,
    ):
        page = profile.new_page()
        page.goto(page_server.address)
        result = page.evaluate(SUBMIT_SCRIPT, [f"{instance.url}/1/submit-listens", token, body])
    assert result == {"status": "ok"}
    assert [each["song"]["title"] for each in instance.api(token, "listens")["results"]] == ["Two"]
