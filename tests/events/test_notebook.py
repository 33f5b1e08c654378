"""The example notebook and the IPython extension, in a real kernel."""

import nbformat
import pytest
from nbclient import NotebookClient

from makeroom.testing import Provider
from tests.frameworks.loopback import ROOT, WINDOW, assert_recovered, environment

EXAMPLE = ROOT / "examples" / "notebook.ipynb"


@pytest.fixture
def provider():
    return Provider(WINDOW)


@pytest.fixture
def execute(provider, tmp_path):
    def run(notebook):
        with provider.serve() as url:
            env = environment(url, IPYTHONDIR=str(tmp_path), HOME=str(tmp_path))
            return NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT}}).execute(env=env)

    return run


def test_the_example_runs_and_shows_html(execute):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    outputs = [output for cell in execute(notebook).cells for output in cell.get("outputs", [])]
    assert [output.output_type for output in outputs] == ["execute_result"] * 4
    status, report, compaction = (output.data["text/html"] for output in outputs[:3])
    assert "florist next door" in report.partition("Recalled")[2]
    assert "4,000" in status
    assert all(text in compaction for text in ("ORD-7731-XK", "Never contact me by phone", "chasing a late order"))


def test_the_extension_keeps_settings_stacks_nothing_and_unloads(execute, provider):
    cells = [
        "import makeroom, openai\nfrom tests.frameworks.loopback import long_history\noriginal = openai.OpenAI.request",
        "makeroom.install(context_window=1_500)",
        "%load_ext makeroom",
        "await openai.AsyncOpenAI().chat.completions.create(model='any', messages=long_history())",
        "%load_ext makeroom",
        "assert makeroom.status().compactions and not makeroom.status().retries",
        "%reload_ext makeroom",
        "assert openai.OpenAI.request.__wrapped__ is original",
        "%unload_ext makeroom",
        "assert openai.OpenAI.request is original",
    ]
    execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))))
    assert_recovered(provider)
