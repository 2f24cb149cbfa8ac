"""Lead prism through a tool call, a repair and a challenge with each vendor's preset pointed at a
mock. Every request, and every event that the mock sends, must fit that vendor's SDK types."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import anthropic
import ollama
import replies
from anthropic.types import RawMessageStreamEvent, message_create_params
from conformance import faults
from ollama._types import ChatRequest
from openai.types.chat import ChatCompletionChunk, completion_create_params
from openai.types.responses import ResponseStreamEvent, response_create_params

LINE = "total = price * count"
FINDING = {"severity": "major", "class": "logic", "path": "a.py", "quote": LINE, "title": "Odd"}
SCRIPT = [None, "Prose.", json.dumps({"vote": "block", "findings": [FINDING]}), '{"rulings": []}']
ONE_LENS = ["--mode", "budget", "--skip-lens", "performance,devils-advocate", "--no-archive"]


class Vendor(NamedTuple):
    model: str
    reply: Callable[[str | None], list[replies.Event]]
    request_type: Any
    event_type: Any
    # Keys that are sent on purpose, though the SDK has no field for them.
    beyond_sdk: tuple[str, ...] = ()


VENDORS = [
    Vendor(
        "anthropic/claude-sonnet-5-6",
        replies.messages,
        message_create_params.MessageCreateParamsStreaming,
        RawMessageStreamEvent,
    ),
    Vendor(
        "openai/gpt-6.2-sol",
        replies.responses,
        response_create_params.ResponseCreateParamsStreaming,
        ResponseStreamEvent,
    ),
    Vendor(
        "compatible/any",
        replies.chat,
        completion_create_params.CompletionCreateParamsStreaming,
        ChatCompletionChunk,
    ),
    Vendor(
        "ollama/any",
        replies.ollama,
        ChatRequest,
        ollama.ChatResponse,
        ("truncate", "shift", "additionalProperties"),
    ),
]


def record(vendor: Vendor, folder: Path) -> list[tuple[Any, Any]]:
    """The headers and body of each request of one review."""
    recorded: list[tuple[Any, Any]] = []

    class Mock(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            events = vendor.reply(SCRIPT[len(recorded)])
            recorded.append((self.headers, body))
            frame = "{}\n" if vendor.reply is replies.ollama else "data: {}\n\n"
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write("".join(frame.format(json.dumps(e)) for e in events).encode())

    with HTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (folder / "config.toml").write_text(
            f'model = "{vendor.model}"\n[providers.{vendor.model.split("/")[0]}]\ntools = true\n'
            f'base-url = "http://127.0.0.1:{server.server_port}"\nkey-variable = "MOCK_KEY"\n'
        )
        (folder / "work").mkdir(exist_ok=True)
        (folder / "work/a.py").write_text(LINE + "\n")
        done = subprocess.run(
            [os.environ["PRISM"], "review", "a.py", "--format", "json", *ONE_LENS],
            cwd=folder / "work",
            env={"PATH": os.environ["PATH"], "PRISM_HOME": str(folder), "MOCK_KEY": "made-up"},
            capture_output=True,
        )
        server.shutdown()
    assert done.returncode == 1 and len(recorded) == len(SCRIPT), done
    return recorded


def check(vendor: Vendor, folder: Path) -> None:
    for event in (event for text in SCRIPT for event in vendor.reply(text)):
        assert not (found := faults(event, vendor.event_type)), (vendor.model, found)
    for headers, body in record(vendor, folder):
        found = faults(body, vendor.request_type)
        excused = tuple(f".{key} is unknown" for key in vendor.beyond_sdk)
        assert all(fault.endswith(excused) for fault in found), (vendor.model, found)
        # The comparison must be able to fail, at any depth.
        for spoilt in ({"max_tokenz": 1}, {"tools": [{"type": 7}]}):
            assert set(faults(body | spoilt, vendor.request_type)) - set(found), spoilt
        if vendor.reply is replies.messages:
            published = anthropic.Anthropic(api_key="made-up").default_headers
            assert headers["anthropic-version"] == published["anthropic-version"]
    print(f"{vendor.model}: {len(SCRIPT)} requests fit {vendor.request_type.__name__}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp:
        for each in VENDORS:
            check(each, Path(temp))
