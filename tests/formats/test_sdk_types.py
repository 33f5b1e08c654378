"""Every item and block type of the installed SDKs has been decided about. A new one fails here until it is listed."""

from typing import get_args, get_origin

import pytest
from anthropic.types import ContentBlockParam
from anthropic.types.beta import BetaContentBlockParam, BetaToolResultBlockParam
from openai.types.beta.beta_response_input_item_param import BetaResponseInputItemParam
from openai.types.chat import ChatCompletionContentPartParam
from openai.types.responses import ResponseInputContentParam, ResponseInputItemParam
from typing_extensions import get_type_hints, is_typeddict

from makeroom._formats import ANTHROPIC, CHAT, RESPONSES

ITEMS = {
    "message": "message",
    "anchor": "compaction",
    "passes through": "compaction_trigger",
    "state": "additional_tools configuration_update current_time_reminder mcp_list_tools reasoning_deadline",
    "result with state": "tool_search_output",
    "result": """apply_patch_call_output clock_call_output computer_call_output custom_tool_call_output
        function_call_output local_shell_call_output mcp_approval_response multi_agent_call_output program_output
        shell_call_output video_metadata_call_output video_read_call_output""",
    "assistant": """agent_message apply_patch_call clock_call code_interpreter_call computer_call custom_tool_call
        file_search_call function_call image_generation_call item_reference local_shell_call mcp_approval_request
        mcp_call multi_agent_call program reasoning shell_call tool_search_call video_metadata_call video_read_call
        web_search_call""",
}
BLOCKS = {
    "text": "text input_text",
    "media": "document file image image_url input_audio input_file input_image",
    "call": "mcp_tool_use server_tool_use tool_use",
    "result": """advisor_tool_result bash_code_execution_tool_result code_execution_tool_result mcp_tool_result
        search_result text_editor_code_execution_tool_result tool_result tool_search_tool_result
        web_fetch_tool_result web_search_tool_result""",
    "state": "container_upload tool_addition tool_reference tool_removal",
    "hidden": "browser_state compaction fallback mcp_tool_listing redacted_thinking thinking",
}
RESULT_CONTENT = get_type_hints(BetaToolResultBlockParam)["content"]


def shapes(annotation):
    """The name of each type in a union, with its fields."""
    if get_origin(annotation):
        return {name: fields for inner in get_args(annotation) for name, fields in shapes(inner).items()}
    if not is_typeddict(annotation):
        return {}
    fields = get_type_hints(annotation)
    name = fields["type"]
    while get_args(name):
        name = get_args(name)[0]
    return {name: fields}


def decisions(table):
    return {name: decision for decision, names in table.items() for name in names.split()}


def treatment_of_item(name, fields):
    item = {"type": name} | {key: "x" for key in ("id", "call_id") if key in fields}
    item |= {"tools": [{"name": "x"}]} if "tools" in fields else {}
    item |= {"reasoning": {"effort": "low"}} if "reasoning" in fields else {}
    if RESPONSES.history({"input": [item]}) is None:
        return "passes through"
    if RESPONSES.state_keys(item):
        return "result with state" if RESPONSES.kind(item) == "result" else "state"
    return name if name == "message" else RESPONSES.kind(item)


@pytest.mark.parametrize("union", [ResponseInputItemParam, BetaResponseInputItemParam], ids=["stable", "beta"])
def test_every_responses_item_is_treated_as_decided(union):
    found = {name: treatment_of_item(name, fields) for name, fields in shapes(union).items()}
    assert "function_call" in found
    assert found == {name: decisions(ITEMS).get(name, "undecided") for name in found}


@pytest.mark.parametrize(
    ("form", "union"),
    [
        (CHAT, ChatCompletionContentPartParam),
        (RESPONSES, ResponseInputContentParam),
        (ANTHROPIC, ContentBlockParam),
        (ANTHROPIC, BetaContentBlockParam),
        (ANTHROPIC, RESULT_CONTENT),
    ],
    ids=["chat", "responses", "messages", "beta messages", "tool results"],
)
def test_every_block_is_treated_as_decided(form, union):
    items = {name: {"role": "user", "content": [{"type": name}]} for name in shapes(union)}
    found = {name: "state" if form.state_keys(item) else form.pieces(item)[0].kind for name, item in items.items()}
    assert "text" in found.values()
    assert found == {name: decisions(BLOCKS).get(name, "undecided") for name in found}


def test_pruning_replaces_only_the_blocks_that_are_text():
    content = [{"type": name} for name in shapes(RESULT_CONTENT)]
    item = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": content}]}
    left = ANTHROPIC.with_result(item, 0, "Cleared.")["content"][0]["content"]
    assert {block["type"] for block in content} - {block["type"] for block in left} == {"search_result"}
