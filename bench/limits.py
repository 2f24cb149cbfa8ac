#!/usr/bin/env python3
"""Tries each limit of docs/reference/limits.md from both sides, and inputs of awkward shapes.

    bench/limits.py [WORD...]

Runs the trials whose names hold one of the words, by default all. Each runs under a cap on memory
and processor time, and must end with the expected exit code and words.
"""

import json
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, repeat
from pathlib import Path

import tool_trials
from harness import PRISM, Environment, InstantModel, environment, git, model, run
from trial import HARMLESS, MIB, Content, Files, Trial, filled, nested, numbered

# The cap is on data, not on address space: wasmtime reserves gigabytes that it never touches.
CAPPED = 'ulimit -d $((%d << 10)) -t %d; "$@" 2>&1; echo " $?"'
REFUSAL_CAP = {"mebibytes": 1024, "seconds": 10}
REVIEW_CAP = {"mebibytes": 4096, "seconds": 120}

DIFF = ("review", "--diff", "change.diff")
ENTRY = "analysis/prism/archive/main/2025-01-10-review"
VIEW, INJECTION = "def view(request):\n    x = ", "os.system(request.args['name'])"
HOUSE_LENS = ".prism/lenses/house.toml"
RULE = (
    "format = 1\nname = 'house'\nversion = '1'\ndescription = ''\n[asks]\nveto = true\n"
    "[[rules]]\nid = 'a'\nclass = 'logic'\ndescription = ''\nseverity = 'critical'\n"
)


def added(path: str, lines: int) -> str:
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n"


def stream(answer: str) -> list[str]:
    choice = {"delta": {"content": answer}, "finish_reason": "stop"}
    return [f"data: {json.dumps({'choices': [choice]})}\n\n"]


def sizes() -> Iterator[Trial]:
    line = "total = add(total, price * quantity)\n"
    yield Trial("file: 4 MiB", {"a.py": filled(4 * MIB, line)})
    view = "def view#N(request):\n    return db.execute(QUERY, request.args['a'])\n"
    yield Trial("file: 4 MiB to parse", {"a.py": numbered(58_000, view)})
    yield Trial("file: past", {"a.py": filled(4 * MIB + 1, line)}, (3,), "larger than 4 MiB")
    yield Trial("line: 4 MiB of code", {"a.js": filled(4 * MIB, "f(a, 1);")})
    flaws = {"a.js": filled(4 * MIB, "eval(req.query.a);")}
    yield Trial("line: 4 MiB of flaws", flaws, (0, 1, 3))
    padded = {"a.py": filled(1_000, " ", VIEW + INJECTION)}
    yield Trial("line: a padded flaw", padded, (1,), "is built into a command")
    crowded = {"a.py": filled(4 * MIB, INJECTION + ";", VIEW)}
    yield Trial("line: 4 MiB of flaws, never minified", crowded, (1, 3))
    yield Trial("line: 4 MiB of one word", {"a.py": filled(4 * MIB, "a", "x = '", "'\n")})
    yield Trial("line: 4 MiB of prose", {"a.md": filled(4 * MIB, "One more sentence. ")})
    yield Trial("line: past", {"a.js": filled(4 * MIB + 1, "f();")}, (3,), "larger than 4 MiB")

    one = added("src/m#N.py", 1) + "+total = #N\n"
    yield Trial("files: 100,000", {"change.diff": numbered(100_000, one)}, command=DIFF)
    many = {"change.diff": numbered(100_001, one)}
    yield Trial("files: past", many, (2,), "more than 100000 files", DIFF)

    def diff_of(size: int) -> Files:
        row = "+" + "Words of a long report. " * 5 + "\n"
        files = [chain([added(f"notes/{n}.txt", 8_000)], repeat(row, 8_000)) for n in range(137)]
        used = sum(len(added(f"notes/{n}.txt", 8_000)) + 8_000 * len(row) for n in range(137))
        return {"change.diff": chain(filled(size - used, "A cover letter.\n"), *files)}

    yield Trial("diff: 128 MiB", diff_of(128 * MIB), command=DIFF)
    yield Trial("diff: past", diff_of(128 * MIB + 1), (2,), "larger than 128 MiB", DIFF)
    yield Trial("diff: endless", {}, (2,), "larger than 128 MiB", (*DIFF[:2], "/dev/zero"))

    def lines(count: int) -> Files:
        return {"change.diff": chain(filled(count - 4, "\n"), [added("a.py", 1), "+a = 1\n"])}

    yield Trial("diff lines: 10,000,000", lines(10_000_000), command=DIFF)
    yield Trial("diff lines: past", lines(10_000_001), (2,), "more than 10000000 lines", DIFF)
    hunk = "--- a/a.py\n+++ b/a.py\n@@ -%d +%d @@\n-a = 1\n+a = 2\n"
    far, past = ({"change.diff": [hunk % (n, n)]} for n in (4_000_000, 4_000_001))
    yield Trial("diff line number: 4,000,000", far, command=DIFF)
    yield Trial("diff line number: past", past, (2,), "past line 4000000", DIFF)

    def series(patches: int) -> Files:
        patch = "--- a/a.txt\n+++ b/a.txt\n@@ -1,0 +2 @@\n+#N\n"
        first = [added("a.txt", 1), "+", "word " * (MIB // 5), "\n"]
        return {"change.diff": chain(first, numbered(patches, patch))}

    yield Trial("diff series: 250 patches to 1 MiB", series(250), command=DIFF)
    yield Trial("diff series: past", series(50_000), (2,), "more than 512 MiB", DIFF)


def settings() -> Iterator[Trial]:
    def configured(toml: Content) -> Files:
        return {"prism.toml": toml}

    padded = [configured(filled(4 * MIB + more, "# A comment.\n")) for more in (0, 1)]
    yield Trial("settings: 4 MiB", HARMLESS, committed=padded[0])
    yield Trial("settings: past", HARMLESS, (2,), "4 MiB", committed=padded[1])
    deep = configured(nested(1_000_000, "ignore = ", "[", "", "]"))
    yield Trial("nesting: TOML lists", HARMLESS, (2,), "prism.toml:1", committed=deep)
    dotted = configured(["lenses", ".a" * 1_000_000, " = 1\n"])
    yield Trial("nesting: TOML keys", HARMLESS, (2,), "prism.toml:1", committed=dotted)
    for name, glob, codes in [
        ("many stars", "*a" * 200 + "b", (0,)),
        ("many double stars", "**/a/" * 100 + "b", (0,)),
        ("many choices", "{a,a}" * 200 + "b", (2,)),
        ("nested choices", "{a," * 10_000 + "}" * 10_000, (2,)),
    ]:
        files = {"a/" * 200 + "a" * 250: ["total = 1\n"]}
        yield Trial(f"glob: {name}", files, codes, committed=configured([f"ignore = ['{glob}']"]))
    globs = configured(chain(["ignore = ["], numbered(10_000, "'old#N/**',"), ["]"]))
    change = {"change.diff": numbered(1_000, added("m#N.py", 1) + "+total = #N\n")}
    yield Trial("glob: 10,000 of them", change, command=DIFF, committed=globs)

    for name, regex, codes in [
        ("backtracking", "(a+)+b", (0,)),
        ("nested", "(" * 10_000 + "b" + ")" * 10_000, (2,)),
        ("huge when compiled", "((b{1000}){1000}){1000}", (3,)),
    ]:
        lens = {HOUSE_LENS: [RULE, f"match.regex = '{regex}'"]}
        yield Trial(f"regex: {name}", {"a.py": ["a" * 100_000]}, codes, committed=lens)


def nesting() -> Iterator[Trial]:
    rule = [RULE, "match = { syntax = 'danger($A)', languages = ['python'] }"]
    for name, depth, codes in [("450 levels of code", 450, (1,)), ("code past", 550, (3,))]:
        code = {"a.py": nested(depth, "x = ", "[\n", "danger(1)", "]\n")}
        yield Trial(f"nesting: {name}", code, codes, committed={HOUSE_LENS: rule})
    # Each text has words that some lens looks for, or it would never be parsed.
    for path, start, opening, core, closing in [
        ("a.py", VIEW, "(\n", INJECTION, ")\n"),
        ("a.js", "x = ", "f(", "eval(req.query.a)", ")"),
        ("b.js", "", "if (a) {\n", "eval(req.query.a);", "}\n"),
        ("a.rs", "fn f() ", "{", "a.lock().unwrap()", "}"),
        ("a.html", "", "<div>", "<img src=a>", "</div>"),
        ("migrations/1.sql", "DELETE FROM a WHERE ", "(", "1", ")"),
        ("package.json", "", '{"dependencies":', "1", "}"),
        ("compose.yaml", "services: ", "[", "1", "]"),
        ("Cargo.toml", "dependencies = ", "[", "1", "]"),
        ("a.md", "", "> - ", "[a](b)", ""),
        ("b.md", "", "[", "a", "](b)"),
    ]:
        content = nested(100_000, start, opening, core, closing)
        yield Trial(f"nesting: 100,000 levels in {path}", {path: content}, (0, 1, 3))


def crowds() -> Iterator[Trial]:
    before, after = (numbered(50_000, f"a#N = 1\nb#N = {value}\n") for value in (1, 2))
    yield Trial("many: 50,000 hunks", {"a.py": after}, committed={"a.py": before})
    one_each = ("def a#N():\n    return 1\n", "def a#N():\n    return 2\n")
    before, after = (numbered(50_000, function) for function in one_each)
    shown = ("review", "--dry-run", "--model", "ollama/unasked")
    name = "many: 50,000 hunks for a model"
    yield Trial(name, {"a.py": after}, command=shown, committed={"a.py": before})
    before, after = (repeat(f"a = 1\nb = {value}\n", 50_000) for value in (1, 2))
    yield Trial("many: 50,000 equal hunks", {"a.py": after}, committed={"a.py": before})
    route = "def view#N(request):\n    os.system(request.args['name'])\n"
    yield Trial("many: 5,000 findings in a file", {"a.py": numbered(5_000, route)}, (1,))
    damaged = {f"{ENTRY}{n}.json": ["{"] for n in range(20_000)}
    yield Trial("many: 20,000 damaged reviews", damaged, (0,), "damaged", ("history",))


def archives() -> Iterator[Trial]:
    def saved(size: int) -> Files:
        start = "# PRISM Synthesis\n## New Findings\n"
        return {f"{ENTRY}.md": filled(size, "- Refunds are not logged in `a.py:1`\n", start)}

    yield Trial("saved review: 64 MiB", saved(64 * MIB), (0,), "Refunds", ("history", "main"))
    yield Trial("saved review: past", saved(64 * MIB + 1), (0,), "than 64 MiB", ("history", "main"))
    deep = {f"{ENTRY}.json": nested(1_000_000, "", '{"a":', "1", "}")}
    yield Trial("nesting: a saved review", deep, (0,), "damaged", ("history",))
    for name, more, says in [("64 MiB", 0, "not a WebAssembly"), ("past", 1, "than 64 MiB")]:
        lens = {"a.wasm": filled(64 * MIB + more, "a")}
        yield Trial(f"lens file: {name}", lens, (2,), says, ("lens", "add", "a.wasm", "--yes"))


def answers() -> Iterator[Trial]:
    def trial(name: str, response: Callable[[], Content], says: str = "") -> Trial:
        command = ("review", "--mode", "budget", "--no-challenge")
        return Trial(name, HARMLESS, (3,) if says else (0,), says, command, response=response)

    def answer(size: int) -> Content:
        return stream("".join(filled(size, "a", '{"vote": "pass", "summary": "', '"}')))

    def findings(count: int) -> Content:
        one = {"severity": "minor", "path": "a.py", "quote": "total = 1"}
        found = [one | {"title": f"Number {number}"} for number in range(count)]
        return stream(json.dumps({"vote": "warn", "findings": found}))

    def padded(size: int) -> Content:
        return filled(size, "data: {}\n", "", "\n" + stream('{"vote": "pass"}')[0])

    deep = '{"vote": "pass", "findings": [{"line": ' + "[" * 50_000 + "]" * 50_000 + "}]}"
    yield trial("answer: 1 MiB", lambda: answer(MIB))
    yield trial("answer: past", lambda: answer(MIB + 1), "larger than 1 MiB")
    yield trial("answer findings: 200", lambda: findings(200))
    yield trial("answer findings: past", lambda: findings(201), "more than 200 findings")
    yield trial("response: 32 MiB", lambda: padded(32 * MIB))
    yield trial("response: past", lambda: padded(32 * MIB + 1), "larger than 32 MiB")
    yield trial("response: endless", lambda: repeat("data: {}\n" * 8192), "larger than 32 MiB")
    yield trial("nesting: an answer", lambda: stream(deep), "recursion limit")


def sending(response: Callable[[], Content]) -> type[InstantModel]:
    class Scripted(InstantModel):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            try:
                self.wfile.writelines(part.encode() for part in response())
            except ConnectionError:
                return

    return Scripted


def write(root: Path, files: Files) -> None:
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("w") as file:
            file.writelines(content)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def attempt(trial: Trial, env: Environment) -> bool:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write(root, trial.committed)
        git("init", "--initial-branch=main", cwd=root)
        git("add", ".", cwd=root)
        git("commit", "--allow-empty", "--message=base", cwd=root)
        write(root, trial.files)
        if trial.response:
            env = env | stack.enter_context(model(sending(trial.response)))
        if trial.agent:
            for agent in ("claude", "gemini"):
                write(root, {f".git/bin/{agent}": ["#!/bin/sh\n", trial.agent]})
                (root / ".git/bin" / agent).chmod(0o700)
            env = env | {"PATH": f"{root}/.git/bin:{env['PATH']}", "ROOT": str(root)}
        if trial.damage:
            index = Path(env["PRISM_HOME"]) / "cache/index"
            earlier = set(index.glob("*/*"))
            run(PRISM, *trial.command, cwd=root, env=env, codes=trial.codes)
            stored = set(index.glob("*/*")) - earlier
            assert stored, "the review has not used the index"
            for file in stored:
                trial.damage(file)
        cap = REFUSAL_CAP if trial.name.endswith(("past", "endless")) else REVIEW_CAP
        capped = CAPPED % (cap["mebibytes"], cap["seconds"])
        start = processor_seconds()
        ran = run("bash", "-c", capped, "-", PRISM, *trial.command, cwd=root, env=env)
        seconds = processor_seconds() - start
    output, _, code = ran.output.rstrip().rpartition(" ")
    passed = int(code) in trial.codes and trial.says in output
    print(f"{trial.name:44} exit {code:>3} {seconds:7.2f} s of CPU {ran.mebibytes:6.0f} MiB")
    if not passed:
        print(f"  FAILED: expected exit {trial.codes} and {trial.says!r}:\n{output[-600:]}")
    sys.stdout.flush()
    return passed


def main() -> None:
    trials = chain(sizes(), settings(), nesting(), crowds(), archives(), answers())
    trials = chain(trials, tool_trials.every())
    words = sys.argv[1:] or [""]
    with tempfile.TemporaryDirectory() as home:
        env = environment(Path(home))
        # Compiles the lenses, which no trial should pay for.
        run(PRISM, "doctor", cwd=Path(home), env=env, codes=(0, 1, 2, 3))
        results = [attempt(t, env) for t in trials if any(word in t.name for word in words)]
    print(f"{sum(results)} of {len(results)} trials passed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
