"""Which fields of a request shape its answer.

Requests of our own leave these out and inherit all the others, since privacy, routing and billing travel in fields
that no list can foresee. Gateways mix the vendors' spellings, so one list serves every format.
"""

_CONVERSATION = (
    "model messages input system instructions prompt documents contents systemInstruction cachedContent "
    "previous_response_id conversation thread resumption fallback_credit_token container "
    "context_management compaction truncation transforms cache_control background"
)
_TOOLS = (
    "tools functions parallel_tool_calls max_tool_calls toolConfig tool_choice function_call",
    "mcp_servers web_search_options search_parameters plugins data_sources",
)
_FORM = (
    "response_format output_format format stop stop_sequences stop_token_ids audio prediction logit_bias grammar "
    "json_schema structured_outputs guided_json guided_regex guided_choice guided_grammar allowed_token_ids "
    "continue_final_message add_generation_prompt echo min_tokens ignore_eos"
)
_SAMPLING = (
    "temperature top_p top_k min_p seed frequency_penalty presence_penalty repetition_penalty n best_of verbosity "
    "modalities logprobs top_logprobs prompt_logprobs include text generationConfig stream stream_options "
    "max_tokens max_completion_tokens max_output_tokens"
)

SHAPES_ANSWER = frozenset(" ".join((_CONVERSATION, *_TOOLS, _FORM, _SAMPLING)).split())
FORBIDS_PROSE = frozenset(f"{_TOOLS[1]} {_FORM} context_management container resumption prompt".split())
"""With one of these, the server may run a tool of its own, or cannot answer in plain prose."""
THINKING_CONTROLS = ("reasoning_effort", "reasoning", "thinking", "think", "enable_thinking", "output_config")
ROUTING = ("provider", "providerOptions", "route", "models")
"""With these a gateway picks who serves a model, and so which window it has."""
