"""The manual: its examples run, its links resolve, and it names all that is public."""

import logging
import os
import re
import socket
from pathlib import Path
from typing import get_args

import pytest

import makeroom
import makeroom.testing
from makeroom._events.events import EventKind
from makeroom._models import tokens
from makeroom._overflow import classify
from makeroom._pipeline import remedies
from makeroom._summary import providers
from makeroom._summary.audit import ADVICE

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *DOCS]
FENCED = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(
    r"(?:^<!-- tested in (?P<elsewhere>\S+) -->\n)?^```python\n(?P<code>.*?)^```\n"
    r"(?:\n<!-- output -->\n```text\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
# The simulated summary is always the same, so it can be longer than a short source.
CANNED_SUMMARY_REJECTED = "fallback (reason='summary rejected', model='digest')"
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text("utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def loopback_only(monkeypatch):
    """makeroom survives a failed connection, so a refused one is also remembered."""
    resolve, refused = socket.getaddrinfo, []

    def guarded(host, *args, **kwargs):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            refused.append(host)
            raise OSError(f"an example tried to reach {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    # An OpenAI model name would start tiktoken's download.
    monkeypatch.setattr(tokens, "_load", lambda name: None)
    monkeypatch.setattr(tokens, "_exact", {})
    yield
    assert refused == []


@pytest.fixture
def sandbox(loopback_only, monkeypatch, tmp_path):
    """Every SDK's default client talks to a simulated provider, and what an example registers is undone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(classify, "_registered", {})
    monkeypatch.setattr(providers, "_registered", {})
    for name in list(os.environ):
        if re.match(r"(OPENAI|ANTHROPIC|OLLAMA|OPENROUTER)_|\w+_PROXY$", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    with makeroom.testing.Provider().serve() as url:
        for sdk, path in (("OPENAI", "/v1"), ("OPENROUTER", "/v1"), ("ANTHROPIC", "")):
            monkeypatch.setenv(f"{sdk}_BASE_URL", url + path)
            monkeypatch.setenv(f"{sdk}_API_KEY", "simulated")
        monkeypatch.setenv("OLLAMA_HOST", url)
        yield
    makeroom.uninstall()


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("page", [page for page in PAGES if "```python" in read(page)], ids=lambda page: page.name)
def test_the_examples_run(page, capsys, caplog):
    text, namespace = read(page), {"__name__": "__main__"}
    examples = list(EXAMPLE.finditer(text))
    assert len(examples) == text.count("```python")
    assert sum(bool(example["output"]) for example in examples) == text.count("<!-- output -->")
    for example in examples:
        if example["elsewhere"]:
            assert (ROOT / example["elsewhere"]).is_file()
            continue
        padding = "\n" * text.count("\n", 0, example.start("code"))  # Tracebacks then point into the page.
        exec(compile(padding + example["code"], str(page), "exec"), namespace)
        assert example["output"] in (None, capsys.readouterr().out)
    # A broken provider or callback raises nothing, and shows only as a warning.
    warnings = [line for name, level, line in caplog.record_tuples if name == "makeroom" and level >= logging.WARNING]
    assert set(warnings) <= {CANNED_SUMMARY_REJECTED}


@pages
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pages
def test_nothing_is_installed_from_pypi(page):
    assert not re.search(r"makeroom\[|pip install \W?makeroom", read(page))


def test_the_readme_lists_every_page():
    readme = read(ROOT / "README.md")
    assert [page.name for page in DOCS if f"](docs/{page.name}) |" not in readme] == []


def test_every_public_name_is_documented():
    manual = "".join(map(read, PAGES))
    names = [*makeroom.__all__, *makeroom.testing.__all__]
    assert [name for name in names if not re.search(rf"(?:`|makeroom\.|testing\.){name}\b", manual)] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("settings.md", makeroom.Settings.model_fields),
        ("production.md", [*get_args(EventKind), *makeroom.Event.__match_args__, *makeroom.Status.__match_args__]),
        ("summaries.md", [*ADVICE, *makeroom.Compaction.__match_args__, *makeroom.SummaryRequest.__match_args__]),
        ("providers.md", [kind for kind in get_args(classify.Kind) if kind != "item_count"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "names",
)
def test_a_reference_is_complete(page, names):
    text = read(ROOT / "docs" / page)
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_notes_on_errors_are_quoted_as_written():
    section = read(ROOT / "docs" / "troubleshooting.md").partition("## Notes on errors")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.+?) \|", section, re.MULTILINE)
    quotes = [quote for cell in cells for quote in re.findall(r"`(.+?)`", cell)]
    assert quotes
    assert [quote for quote in quotes if quote not in read(Path(remedies.__file__))] == []
