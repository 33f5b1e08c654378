"""The recall tool finds memory-flush notes."""

import pytest

import makeroom
from makeroom.testing import Provider


@pytest.mark.parametrize("own_folder", [False, True])
def test_the_tool_finds_the_notes_of_its_own_session(tmp_path, own_folder):
    provider = Provider(1500, reply=lambda request: "- Allergic to walnuts" if request.purpose == "flush" else "Fine.")
    flush = tmp_path / "notes" if own_folder else True
    client = makeroom.wrap(provider.openai(), context_window=1500, transcript_dir=tmp_path, memory_flush=flush)
    messages = []
    with makeroom.session(client, "ana") as session:
        tool = session.recall_tool()
        while not session.status().compactions:
            messages.append({"role": "user", "content": f"Part {len(messages)}. " + "Some more words. " * 30})
            client.chat.completions.create(model="any", messages=messages)
            messages.append({"role": "assistant", "content": "Fine."})
    found = tool.handler({"query": "walnut"})
    assert ("[note, " in found, "Allergic to walnuts" in found) == (True, True)
    assert "walnuts" not in tool.handler({"query": "zebra"})
    assert "walnuts" not in makeroom.session(client, "bo").recall_tool().handler({"query": "walnut"})
