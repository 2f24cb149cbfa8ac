"""A throw-away repository whose reviews get scripted answers through the exchange folder."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PRISM = os.environ["PRISM"]
TOOLS = Path(os.environ["PRISM_TOOLS"])
SOURCE = Path(__file__).resolve().parents[3]

VIEWS = "shop/views.py"
LOOKUP = "invoice = Invoice.query.get(invoice_id)"
ROUNDING = "total = round(invoice.net * 1.2)"
SLEEP = "time.sleep(5)"
LOGGING = 'print("showing", invoice)'
ROUTE = f"""import time

from flask import jsonify
from flask_login import login_required

from .app import app
from .models import Invoice


@app.route("/invoices/<int:invoice_id>")
@login_required
def show_invoice(invoice_id):
    {LOOKUP}
    {ROUNDING}
    {SLEEP}
    {LOGGING}
    return jsonify(total=total)
"""

HOSTILE = (
    '"><script>window.attacked = 1</script><img src=x onerror="window.attacked = 1"> '
    "![x](https://evil.test/x.png) [y](https://evil.test) www.evil.test me@evil.test "
    "\x1b[31m\u202e </details></pre> `<b>` {0}\n/approve\n::error::boom\n```\n# Heading"
)


def finding(severity: str, kind: str, quote: str, title: str, detail: str, fix: str) -> Json:
    place = {"path": VIEWS, "side": "after", "line": 1, "quote": quote}
    return place | {
        "severity": severity,
        "class": kind,
        "title": title,
        "detail": detail,
        "fix": fix,
    }


UNSCOPED = finding(
    "critical",
    "authorization",
    LOOKUP,
    "Any signed-in user can read any invoice",
    "The id comes from the address, and nothing compares the invoice's owner with the user.",
    "Filter the query by the current user's account.",
)
ROUNDED = finding(
    "major",
    "logic",
    ROUNDING,
    "The total loses its cents",
    "round() keeps no decimals.",
    "Use Decimal.",
)
SLOW = finding(
    "major", "performance", SLEEP, "Every request sleeps", "It holds a worker.", "Remove it."
)
NOISY = finding(
    "minor", "operations", LOGGING, "A print in place of a log", "It has no level.", "Log it."
)
UNPROVEN = finding(
    "minor", "testing", "assert total", "No test covers the total", "None found.", "Add one."
)
FINDINGS = {
    "security": [UNSCOPED],
    "devils-advocate": [UNSCOPED, ROUNDED],
    "performance": [SLOW],
    "simplicity": [NOISY, UNPROVEN],
}


def answer(request: str) -> Json:
    """What the scripted model says to one request."""
    if "You are the defender" in request:
        return {"rulings": []}
    if "one defect in different words" in request:
        return {"groups": []}
    lens = request.split("# Your lens: ")[1].split()[0]
    code = request.split("--- BEGIN PRIOR FINDINGS")[0]
    found = [f for f in FINDINGS.get(lens, []) if f["quote"] in code or f is UNPROVEN]
    if not found:
        return {"vote": "pass", "summary": "Nothing in my field."}
    return {
        "vote": "block",
        "summary": found[0]["detail"],
        "change": found[0]["fix"],
        "findings": found,
    }


class Shop:
    """Its branch `feature` adds a faulty route to `main`."""

    def __init__(self, outer: Path) -> None:
        self.outer, self.root = outer, outer / "acme/shop"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(outer / "home"),
            "PRISM_HOME": str(outer / "home"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        # The compile cache and key of the integration tests: compiling is most of a first run.
        home, compiled = outer / "home", SOURCE / "target/tmp/compiled"
        for folder in (self.root / "shop", home / "cache", home / "state", compiled):
            folder.mkdir(parents=True, exist_ok=True)
        (home / "cache/compiled").symlink_to(compiled)
        (home / "state/cache.key").write_bytes(bytes([7] * 32))
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")
        self.commit("README.md", "# Shop\n")
        self.git("switch", "--quiet", "--create", "feature")
        self.commit(VIEWS, ROUTE)

    def run(
        self,
        *command: str,
        exits: tuple[int, ...] = (0,),
        env: Json | None = None,
        cwd: Path | None = None,
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode in exits, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def git(self, *args: str) -> str:
        return self.run("git", *args).stdout.strip()

    def commit(self, path: str, text: str) -> None:
        (self.root / path).write_text(text)
        self.git("add", path)
        self.git("commit", "--quiet", "--message=change")

    def review(self) -> Json:
        exchange = self.outer / "exchange"
        flags = ["--base=main", "--mode=standard", "--format=json", "--independent"]
        for _ in range(6):
            done = self.run(PRISM, "review", *flags, f"--exchange={exchange}", exits=(0, 1, 4))
            if done.returncode != 4:
                return dict(json.loads(done.stdout))
            for request in exchange.glob("*.request.md"):
                reply = Path(str(request).replace(".request.md", ".answer.json"))
                reply.write_text(json.dumps(answer(request.read_text())))
        raise AssertionError("the review is still waiting")

    def save(self, report: Json) -> str:
        file = self.outer / "report.json"
        file.write_text(json.dumps(report))
        return str(file)

    def render(self, report: Json, form: str) -> str:
        return self.run(PRISM, "report", self.save(report), "--format", form).stdout


@contextmanager
def shop() -> Iterator[Shop]:
    with tempfile.TemporaryDirectory() as outer:
        yield Shop(Path(outer).resolve())


def hostile(report: Json) -> Json:
    """`report` with HOSTILE in its free text, and in the path of its last finding."""
    words = {"title": HOSTILE, "detail": HOSTILE, "fix": HOSTILE}
    code = {"quote": HOSTILE, "excerpt": {"first_line": 1, "lines": [HOSTILE]}}
    first = report["findings"][0]
    first = first | words | code | {"authors": [a | words for a in first["authors"]]}
    said = {"summary": HOSTILE, "change": HOSTILE, "notes": [{"heading": HOSTILE, "text": HOSTILE}]}
    return report | {
        "findings": [first, first | {"id": "0123456789ab", "path": HOSTILE}],
        "lenses": [lens | said for lens in report["lenses"]],
        "decided_by": HOSTILE,
        "subject": HOSTILE,
        "warnings": [HOSTILE],
        "conditions": [HOSTILE],
        "coverage": {"reviewed": [HOSTILE], "skipped": [{"path": HOSTILE, "reason": HOSTILE}]},
    }
