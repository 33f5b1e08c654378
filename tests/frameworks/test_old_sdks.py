"""Real installs of SDKs that are too old, and of each layout of anthropic between the oldest and the newest."""

import subprocess
import sys

import pytest

from makeroom.testing import Provider
from tests.frameworks.loopback import run_python

pytestmark = pytest.mark.old_sdks


def run_with(pin, code, folder, *pip_options):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", str(folder), *pip_options]
    subprocess.run([*pip, pin], check=True)
    sdk = pin.partition("==")[0]
    with Provider().serve() as url:
        return run_python(
            f"import {sdk}; assert {sdk}.__file__.startswith({str(folder)!r})\n{code}", url, PYTHONPATH=str(folder)
        )


@pytest.mark.parametrize(
    ("sdk", "version", "client"),
    [("openai", "1.108.2", "OpenAI"), ("anthropic", "0.48.0", "Anthropic"), ("ollama", "0.3.3", "Client")],
)
def test_wrap_refuses_an_sdk_that_is_too_old(tmp_path, sdk, version, client):
    code = f"""
import makeroom
try:
    makeroom.wrap({sdk}.{client}())
except makeroom.UnsupportedClientError as error:
    print(error)
"""
    assert f"{sdk} {version} is too old" in run_with(f"{sdk}=={version}", code, tmp_path, "--no-deps").stdout


def test_install_warns_of_an_openai_that_has_no_clients(tmp_path):
    assert (
        "openai 0.28.1 is too old" in run_with("openai==0.28.1", "import makeroom; makeroom.install()", tmp_path).stderr
    )


@pytest.mark.parametrize("version", ["0.125.0", "1.8.0", "1.14.0"])
def test_every_layout_of_anthropic_gives_the_core_plain_data(tmp_path, version):
    tests = [
        "-q",
        "-p",
        "no:cacheprovider",
        "tests/adapters/test_install.py",
        "-k",
        "anthropic and (generator or covers)",
    ]
    run_with(f"anthropic=={version}", f"import pytest; raise SystemExit(pytest.main({tests}))", tmp_path)
