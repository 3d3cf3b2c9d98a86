"""Installed outside the checkout, the package carries all that the demo needs."""

import subprocess
import sys

import pytest

from tests.servers import ROOT, Instance, find

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(tmp_path, way):
    if way == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif find("git") and (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs git, and a clone")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", package], check=True)

    with Instance(tmp_path, command=[tmp_path / "venv/bin/musicrec"]) as site:
        site.serve("--demo")
        form = {"csrfmiddlewaretoken": site.http.get(site.url).cookies["csrftoken"]}
        assert site.http.post(f"{site.url}/demo/", form).text.count('class="track"') == 20
        for asset in ("css/base.css", "js/live.js", "admin/css/base.css"):
            assert site.http.get(f"{site.url}/static/{asset}").ok
