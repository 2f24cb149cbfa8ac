"""Streamed replies in each wire format. `text` is the answer, or None for a call of a tool."""

import json
from typing import Any

Event = dict[str, Any]
ARGUMENTS = {"path": "a.py", "first_line": 1, "last_line": 1}


def chat(text: str | None) -> list[Event]:
    function = {"name": "read", "arguments": json.dumps(ARGUMENTS)}
    call = {"index": 0, "id": "call_1", "type": "function", "function": function}
    delta = {"content": text} if text else {"content": None, "tool_calls": [call]}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    finish = "stop" if text else "tool_calls"
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]


def messages(text: str | None) -> list[Event]:
    thought = {"type": "thinking", "thinking": "", "signature": ""}
    blocks: list[tuple[Event, Event]] = [(thought, {"type": "signature_delta", "signature": "s"})]
    if text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": text}))
    else:
        call = {"type": "tool_use", "id": "toolu_1", "name": "read", "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}))
    usage = {"input_tokens": 9, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    events: list[Event] = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "end_turn" if text else "tool_use"}
    events.append({"type": "message_delta", "delta": stop, "usage": usage})
    return [*events, {"type": "message_stop"}]


def responses(text: str | None) -> list[Event]:
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "e"}
    item: Event = {"id": "i", "status": "completed"}
    if text:
        part = {"type": "output_text", "text": text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
    else:
        item |= {"type": "function_call", "call_id": "call_1", "name": "read"}
        item["arguments"] = json.dumps(ARGUMENTS)
    response: Event = {"id": "r", "object": "response", "created_at": 1, "model": "m"}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    response |= {"status": "completed", "output": [thought, item]}
    return [{"type": "response.completed", "sequence_number": 1, "response": response}]


def ollama(text: str | None) -> list[Event]:
    call = {"function": {"name": "read", "arguments": ARGUMENTS}}
    said = {"content": text} if text else {"content": "", "tool_calls": [call]}
    return [
        {"message": {"role": "assistant", **said}, "done": False},
        {"message": {"role": "assistant", "content": ""}, "done": True, "done_reason": "stop"},
    ]
