#!/usr/bin/env python3
"""prism beside PR-Agent on a small change, and beside semgrep on a whole repository.

    bench/peers.py REPOSITORY [--only pr-agent|semgrep] [--rounds N]

The peers are installed under $PRISM_TOOLS with micromamba, and run with telemetry and downloads
off. Every timed run is checked to have done the work. bench/peers.d/README.md says how semgrep's
rules compare with the built-in ones.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from harness import PRISM, ROOT, TOOLS, InstantModel, Ran, environment, git, medians, model, run

PR_AGENT, SEMGREP = "pr-agent==0.49.0", "semgrep==1.190.0"
RULES = ROOT / "bench/peers.d"

BEFORE = """from django.contrib.auth.decorators import login_required
from django.http import JsonResponse
from django.shortcuts import get_object_or_404

from .models import Invoice, Refund
"""
ADDED = '''

def refundable_cents(invoice):
    """What has been paid and not yet given back."""
    refunded = sum(refund.cents for refund in invoice.refunds.all())
    return invoice.paid_cents - refunded


@login_required
def list_refunds(request, invoice_id):
    invoice = get_object_or_404(Invoice, id=invoice_id, customer=request.user)
    rows = invoice.refunds.order_by("created").values("id", "cents", "reason")
    return JsonResponse({"refunds": list(rows)})


@login_required
def create_refund(request, invoice_id):
    invoice = get_object_or_404(Invoice, id=invoice_id, customer=request.user)
    try:
        cents = int(request.POST["cents"])
    except (KeyError, ValueError):
        return JsonResponse({"error": "give the amount in cents"}, status=400)
    if not 0 < cents <= refundable_cents(invoice):
        return JsonResponse({"error": "the amount cannot be refunded"}, status=400)
    refund = Refund.objects.create(
        invoice=invoice,
        cents=cents,
        reason=request.POST.get("reason", ""),
    )
    return JsonResponse({"id": refund.id}, status=201)
'''
REMARK = "Two refunds at once can exceed the payment"
PR_AGENT_ANSWER = f"""review:
  key_issues_to_review:
    - relevant_file: shop/views.py
      issue_header: Race
      issue_content: {REMARK}
      start_line: 28
      end_line: 34
  security_concerns: No
"""

# Added to the repository, so that a tool which scans nothing cannot pass for a fast one.
PLANTED = {
    "planted/views.py": "def find(request, cursor):\n"
    '    name = request.GET["name"]\n'
    '    cursor.execute("SELECT id FROM users WHERE name = \'" + name + "\'")\n',
    "planted/routes.js": "function find(req, res) {\n"
    "  const name = req.query.name;\n"
    '  db.query("SELECT id FROM users WHERE name = \'" + name + "\'");\n}\n',
    "planted/find.go": "package planted\n\nfunc find(w http.ResponseWriter, r *http.Request) {\n"
    '\tname := r.FormValue("name")\n'
    '\tdb.Query("SELECT id FROM users WHERE name = \'" + name + "\'")\n}\n',
}


def install(package: str) -> Path:
    """The folder of an environment that holds the package, with its bytecode compiled."""
    base, folder = TOOLS / "python-3.12", TOOLS / package.replace("==", "-")
    if (folder / "bin" / package.split("==")[0]).exists():
        return folder
    # PR-Agent needs Python 3.12, and pip gives up on semgrep's requirements.
    uv, python = base / "bin/uv", base / "bin/python"
    commands: list[list[str | Path]] = [
        ["micromamba", "create", "-qy", "-p", base, "-c", "conda-forge", "python=3.12", "pip"],
        [python, "-m", "pip", "install", "--quiet", "uv==0.13.15"],
        [uv, "venv", "--quiet", "--clear", "--python", python, folder],
        [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, package],
    ]
    for command in commands[1 if python.exists() else 0 :]:
        subprocess.run(command, check=True)
    return folder


def beside_pr_agent(temp: Path, rounds: int) -> None:
    peer, work, diff = install(PR_AGENT), temp / "shop", temp / "change.diff"
    views = work / "shop/views.py"
    views.parent.mkdir(parents=True)
    views.write_text(BEFORE)
    git("init", cwd=work)
    git("add", ".", cwd=work)
    git("commit", "--message=Start", cwd=work)
    views.write_text(BEFORE + ADDED)
    diff.write_text(git("diff", cwd=work))
    requests: list[bytes] = []

    class Model(InstantModel):
        """Answers each tool at once, in the form that it asks for."""

        def do_POST(self) -> None:
            requests.append(self.rfile.read(int(self.headers["content-length"])))
            streams = json.loads(requests[-1]).get("stream", False)
            content = PR_AGENT_ANSWER if b"key_issues" in requests[-1] else '{"vote": "pass"}'
            message = {"role": "assistant", "content": content}
            choice = {"delta" if streams else "message": message, "finish_reason": "stop"}
            body = json.dumps({"choices": [choice]})
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

    with model(Model) as named:
        env = environment(temp / "home") | named
        tokenizers = next(peer.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers"))
        settings = {
            "OPENAI__API_BASE": named["PRISM_BASE_URL"],
            "OPENAI__KEY": "none",
            "CONFIG__MODEL": "gpt-4o",
            "CONFIG__FALLBACK_MODELS": "[]",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "TIKTOKEN_CACHE_DIR": str(tokenizers),
        }
        calls: dict[str, int] = {}

        def review(name: str, shows: str, *command: str | Path) -> Ran:
            requests.clear()
            ran = run(*command, cwd=work, env=env | settings)
            assert requests and all(b"create_refund" in body for body in requests), name
            assert shows in ran.output, ran.output
            calls[name] = len(requests)
            return ran

        prism: list[str | Path] = [PRISM, "review", "--no-cache"]
        commands: dict[str, tuple[str, list[str | Path]]] = {
            PR_AGENT: (REMARK, [peer / "bin/pr-agent", "--diff-file", diff, "review"]),
            "prism, the same diff": ("APPROVE", [*prism, "--diff", diff]),
            "prism, the change read from git": ("APPROVE", prism),
        }
        measures = [partial(review, name, shows, *args) for name, (shows, args) in commands.items()]
        # A first round fills each tool's caches.
        medians(1, *measures)
        results = medians(rounds, *measures)

    print(f"A change of {len(ADDED.splitlines())} lines, against a model that answers at once")
    for name, ran in zip(commands, results, strict=True):
        ratio = f", {results[0].seconds / ran.seconds:.1f} times as fast" * (name != PR_AGENT)
        print(
            f"  {name}: {ran.seconds * 1000:,.0f} ms, {ran.mebibytes:.0f} MiB, "
            f"requests: {calls[name]}{ratio}"
        )


def lines_in(work: Path, paths: Iterable[str]) -> int:
    return sum(len((work / path).read_bytes().splitlines()) for path in paths)


def beside_semgrep(temp: Path, rounds: int, repository: Path) -> None:
    peer, work, env = install(SEMGREP), temp / "repository", environment(temp / "home")
    git("clone", repository, work, cwd=temp)
    head = git("rev-parse", "--short", "HEAD", cwd=work).strip()
    (work / "planted").mkdir()
    for path, text in PLANTED.items():
        (work / path).write_text(text)
    git("add", ".", cwd=work)
    scanned: dict[str, list[str]] = {}
    found: dict[str, int] = {}

    def record(name: str, paths: list[str], findings: list[tuple[str, str]]) -> None:
        assert {path for path, rule in findings if "sql-injection" in rule} >= set(PLANTED), name
        scanned[name], found[name] = paths, len(findings)

    def prism() -> Ran:
        flags = ["--no-model", "--no-archive", "--format", "json"]
        ran = run(PRISM, "review", ".", *flags, cwd=work, env=env, codes=[1])
        report = json.loads(ran.output)
        assert report["complete"], report["limitations"]
        findings = [(finding["path"], finding["rule"]) for finding in report["findings"]]
        record("prism", report["coverage"]["reviewed"], findings)
        return ran

    def semgrep(name: str, *flags: str) -> Ran:
        offline = ["--metrics=off", "--disable-version-check", "--config", str(RULES)]
        command = [str(peer / "bin/semgrep"), "scan", *offline, "--quiet", "--json", *flags]
        # Given the folder, it would leave out tests, and take vendored code that prism skips.
        files = ["--", *scanned["prism"]]
        ran = run(*command, *files, cwd=work, env=env | {"PATH": f"{peer}/bin:{env['PATH']}"})
        report = json.loads(ran.output)
        assert not [error for error in report["errors"] if error["level"] == "error"], ran.output
        findings = [(result["path"], result["check_id"]) for result in report["results"]]
        record(name, report["paths"]["scanned"], findings)
        return ran

    # --experimental leaves out semgrep's Python front end, and is its fastest way to scan.
    native = f"{SEMGREP} --experimental"
    measures: list[Callable[[], Ran]] = [
        prism,
        partial(semgrep, SEMGREP),
        partial(semgrep, native, "--experimental"),
    ]
    medians(1, *measures)
    results = dict(zip(["prism", SEMGREP, native], medians(rounds, *measures), strict=True))

    ids = [id for file in RULES.glob("*.yml") for id in re.findall(r"id: (\S+)", file.read_text())]
    kinds = {id.rsplit(".", 1)[0] for id in ids}
    print(f"{repository.name} at {head}; {len(ids)} semgrep rules for {len(kinds)} built-in ones")
    lines = {name: lines_in(work, paths) for name, paths in scanned.items()}
    rates = {name: lines[name] / ran.seconds for name, ran in results.items()}
    for name, ran in results.items():
        ratio = f"; prism reads {rates['prism'] / rates[name]:.1f} times that" * (name != "prism")
        print(
            f"  {name}: {len(scanned[name]):,} files, {lines[name]:,} lines, "
            f"{found[name]} findings, {ran.seconds:.2f} s, {ran.mebibytes:.0f} MiB, "
            f"{rates[name]:,.0f} lines a second{ratio}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a git repository, which is cloned")
    parser.add_argument("--only", choices=["pr-agent", "semgrep"])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        temp = Path(folder)
        (temp / "home").mkdir()
        if args.only != "semgrep":
            beside_pr_agent(temp, args.rounds)
        if args.only != "pr-agent":
            beside_semgrep(temp, args.rounds, args.repository.absolute())


if __name__ == "__main__":
    main()
