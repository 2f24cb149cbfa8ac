#!/usr/bin/env python3
"""What a warm Python or JavaScript lens adds to a review. The target is at most 150 ms.

    bench/guests.py [LENS.wasm ...]

With no files, it measures the examples of `prism lens new`. The first run installs their
toolchains and builds them under $PRISM_TOOLS, which takes a minute or two more.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PRISM = Path(os.environ.get("PRISM", ROOT / "target/release/prism")).resolve()
TOOLS = Path(os.environ.get("PRISM_TOOLS", ROOT / "target/tools")).resolve() / "guests"
ROUNDS = 21
TARGET_MS = 150

SETUP = {
    "python": [
        [sys.executable, "-m", "venv", ".venv"],
        [".venv/bin/pip", "install", "--quiet", "-r", "requirements.txt"],
    ],
    "js": [["npm", "install", "--no-audit", "--no-fund"]],
}
CHANGE = "import requests\n" + "".join(
    f"\n\ndef send_{n}(url, order):\n    return requests.post(url, json=order{ending})\n"
    for n, ending in enumerate([""] + [", timeout=5"] * 9)
)


class InstantModel(BaseHTTPRequestHandler):
    """Passes every change at once, so that the lens's prompt is built and sent too."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"delta": {"content": '{"vote": "pass"}'}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    # The lenses all connect at once, and a dropped connection is retried a second later.
    request_queue_size = 64


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command} gave {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stdout


def example(language: str, env: dict[str, str]) -> Path:
    folder = TOOLS / f"in-{language}"
    if not folder.exists():
        TOOLS.mkdir(parents=True, exist_ok=True)
        run(PRISM, "lens", "new", folder.name, "--lang", language, cwd=TOOLS, env=env)
    packed = folder / f"{folder.name}.wasm"
    for command in [] if packed.exists() else SETUP[language]:
        run(*command, cwd=folder)
    run(PRISM, "lens", "pack", cwd=folder, env=env)
    return packed


def review(shop: Path, env: dict[str, str]) -> tuple[float, set[str]]:
    """The milliseconds that it took, and the lenses that a model answered."""
    flags = ["--staged", "--no-archive", "--no-cache", "--advisory", "--format", "json"]
    start = time.perf_counter()
    report = run(PRISM, "review", *flags, cwd=shop, env=env)
    elapsed = (time.perf_counter() - start) * 1000
    lenses = json.loads(report)["lenses"]
    return elapsed, {lens["name"] for lens in lenses if lens["status"] == "answered"}


def main(work: Path, port: int) -> None:
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(work),
        "PRISM_HOME": os.environ.get("PRISM_BENCH_HOME", str(work / "home")),
        "PRISM_MODEL": "compatible/instant",
        "PRISM_BASE_URL": f"http://127.0.0.1:{port}/v1",
    }
    lenses = [Path(file).resolve() for file in sys.argv[1:]]
    lenses = lenses or [example(language, env) for language in SETUP]
    shops = [work / str(number) for number in range(len(lenses) + 1)]
    for shop in shops:
        run("git", "init", "--quiet", shop, cwd=work, env=env)
        (shop / "orders.py").write_text(CHANGE)
        run("git", "add", "orders.py", cwd=shop, env=env)
    _, built_in = review(shops[0], env)
    for lens, shop in zip(lenses, shops[1:], strict=True):
        run(PRISM, "lens", "add", lens, "--yes", cwd=shop, env=env)
        if not review(shop, env)[1] > built_in:
            sys.exit(f"{lens} took no part in the review")

    # In turns, so that a busy moment falls on all alike.
    rounds = [[review(shop, env)[0] for shop in shops] for _ in range(ROUNDS)]
    without, *with_each = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"median of {ROUNDS} reviews of {CHANGE.count(chr(10))} lines, with an instant model")
    print(f"built-in lenses alone: {without:.0f} ms")
    for lens, median in zip(lenses, with_each, strict=True):
        size, added = lens.stat().st_size / 2**20, median - without
        verdict = "within" if added <= TARGET_MS else "OVER"
        print(f"{lens.name}, {size:.1f} MiB: adds {added:.0f} ms, {verdict} {TARGET_MS} ms")


if __name__ == "__main__":
    with Server(("127.0.0.1", 0), InstantModel) as model, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        main(Path(folder), model.server_port)
