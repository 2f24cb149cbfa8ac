#!/usr/bin/env python3
"""What nine lenses cost and how long they take, against one, on a change of 500 lines.

The model is a mock of the Messages API on loopback. It bills as Anthropic documents: a marked
prefix costs 1.25 times to write and 0.1 times to read, and is readable once a reply has begun.
Bytes stand in for tokens.
"""

import json
import statistics
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness import PRISM, environment, git, run

ONE = ["--mode", "budget", "--skip-lens", "performance,devils-advocate"]
NINE = ["--mode", "standard", "--lens", "correctness,tenancy,regression"]
WRITE_PRICE, READ_PRICE = 1.25, 0.1
RUNS = 3

FUNCTION = '''def settle_{kind}_{n}(order, customer, ledger):
    """Book the {kind} of an order and return what is still owed."""
    lines = [line for line in order.lines if line.kind == "{kind}"]
    if not lines:
        return order.balance
    amount = sum(line.price * line.count for line in lines)
    ledger.append(Entry(customer.id, order.id, amount, code={n}))
    return order.balance - amount


'''


@dataclass
class Call:
    prefix: str
    size: int
    cost: float
    began: float
    ended: float


class Mock(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.delay = delay
        self.cached: set[str] = set()
        self.calls: list[Call] = []


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        began = time.monotonic()
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        blocks = body["messages"][0]["content"]
        marked = max((i + 1 for i, b in enumerate(blocks) if "cache_control" in b), default=0)
        fixed = json.dumps([body["tools"], body["output_config"]]) + body["system"]
        prefix = fixed + "".join(block["text"] for block in blocks[:marked]) if marked else ""
        size = len(fixed) + sum(len(block["text"]) for block in blocks)
        price = READ_PRICE if prefix in self.server.cached else WRITE_PRICE
        cost = len(prefix) * price + size - len(prefix)

        # A tenth of the time goes to reading the request, and the rest to writing the answer.
        time.sleep(self.server.delay * 0.1)
        self.server.cached.add(prefix)
        self.send_response_only(200)
        self.end_headers()
        self.emit(type="message_start", message={"model": "mock"})
        time.sleep(self.server.delay * 0.9)
        answer = {"type": "text", "text": '{"vote": "pass"}'}
        self.server.calls.append(Call(prefix, size, cost, began, time.monotonic()))
        self.emit(type="content_block_start", index=0, content_block=answer)
        self.emit(type="message_delta", delta={"stop_reason": "end_turn"})
        self.emit(type="message_stop")

    def emit(self, **event: Any) -> None:
        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


class Project:
    def __init__(self, folder: Path) -> None:
        self.work, self.home = folder / "work", folder / "home"
        (self.work / "shop").mkdir(parents=True)
        self.home.mkdir()
        git("init", "--quiet", cwd=self.work)
        for kind in ("goods", "shipping", "tax", "refund", "deposit"):
            text = "".join(FUNCTION.format(kind=kind, n=n) for n in range(10))
            (self.work / f"shop/{kind}.py").write_text(text)

    def review(self, lenses: list[str], cache: bool, delay: float) -> tuple[float, list[Call]]:
        """The command's wall time, and the calls that it made."""
        with Mock(delay) as mock:
            threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
            (self.home / "config.toml").write_text(
                f'model = "mock/any"\n[providers.mock]\napi = "messages"\n'
                f'base-url = "http://127.0.0.1:{mock.server_port}"\ncache = {json.dumps(cache)}\n'
            )
            flags = ["--no-archive", "--no-cache", *lenses]
            wall = run(PRISM, "review", *flags, cwd=self.work, env=environment(self.home)).seconds
            mock.shutdown()
        assert len(mock.calls) == (9 if lenses is NINE else 1), len(mock.calls)
        return wall, mock.calls

    def times(self, lenses: list[str], cache: bool) -> tuple[float, float]:
        """Medians of the time from the first request to the last answer, and of the command's."""
        runs = [self.review(lenses, cache, 2) for _ in range(RUNS)]
        spans = [max(c.ended for c in calls) - min(c.began for c in calls) for _, calls in runs]
        return statistics.median(spans), statistics.median(wall for wall, _ in runs)


def main() -> None:
    with tempfile.TemporaryDirectory() as temp:
        project = Project(Path(temp))
        # This run also compiles the lenses, which the timed ones then need not.
        _, calls = project.review(NINE, True, 1)
        shares = [len(call.prefix) / call.size for call in calls]
        size = statistics.mean(call.size for call in calls)
        print(f"distinct prefixes among 9 requests: {len({call.prefix for call in calls})}")
        print(f"shared prefix: {min(shares):.1%} to {max(shares):.1%} of {size:,.0f} bytes")
        print(f"input cost: {sum(call.cost for call in calls) / size:.2f} times one plain request")

        one, one_wall = project.times(ONE, False)
        print(f"1 lens, 2 s a call: fan-out {one:.2f} s, whole command {one_wall:.2f} s")
        for cache, label in [(False, "no priming"), (True, "priming")]:
            span, wall = project.times(NINE, cache)
            print(
                f"9 lenses, {label}: fan-out {span:.2f} s ({span / one:.2f} times), "
                f"whole command {wall:.2f} s ({wall / one_wall:.2f} times)"
            )


if __name__ == "__main__":
    main()
