#!/usr/bin/env python3
"""What a warm Python or JavaScript lens adds to a review. The target is at most 150 ms.

    bench/guests.py [LENS.wasm ...]

With no files, it measures the examples of `prism lens new`. The first run installs their
toolchains and builds them under $PRISM_TOOLS, which takes a minute or two more.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import PRISM, TOOLS, Environment, Ran, environment, git, medians, model, run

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


def example(language: str, env: Environment) -> Path:
    folder = TOOLS / f"guests/in-{language}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        run(PRISM, "lens", "new", folder.name, "--lang", language, cwd=folder.parent, env=env)
    packed = folder / f"{folder.name}.wasm"
    for command in [] if packed.exists() else SETUP[language]:
        run(*command, cwd=folder)
    run(PRISM, "lens", "pack", cwd=folder, env=env)
    return packed


def review(shop: Path, env: Environment) -> Ran:
    flags = ["--staged", "--no-archive", "--no-cache", "--advisory", "--format", "json"]
    return run(PRISM, "review", *flags, cwd=shop, env=env)


def answered(ran: Ran) -> set[str]:
    lenses = json.loads(ran.output)["lenses"]
    return {lens["name"] for lens in lenses if lens["status"] == "answered"}


def main(work: Path, env: Environment) -> None:
    lenses = [Path(file).resolve() for file in sys.argv[1:]]
    lenses = lenses or [example(language, env) for language in SETUP]
    shops = [work / str(number) for number in range(len(lenses) + 1)]
    for shop in shops:
        git("init", "--quiet", shop, cwd=work)
        (shop / "orders.py").write_text(CHANGE)
        git("add", "orders.py", cwd=shop)
    built_in = answered(review(shops[0], env))
    for lens, shop in zip(lenses, shops[1:], strict=True):
        run(PRISM, "lens", "add", lens, "--yes", cwd=shop, env=env)
        if not answered(review(shop, env)) > built_in:
            sys.exit(f"{lens} took no part in the review")

    without, *with_each = medians(ROUNDS, *(partial(review, shop, env) for shop in shops))
    print(f"median of {ROUNDS} reviews of {CHANGE.count(chr(10))} lines, with an instant model")
    print(f"built-in lenses alone: {without.seconds * 1e3:.0f} ms")
    for lens, ran in zip(lenses, with_each, strict=True):
        size, added = lens.stat().st_size / 2**20, (ran.seconds - without.seconds) * 1e3
        verdict = "within" if added <= TARGET_MS else "OVER"
        print(f"{lens.name}, {size:.1f} MiB: adds {added:.0f} ms, {verdict} {TARGET_MS} ms")


if __name__ == "__main__":
    with model() as named, tempfile.TemporaryDirectory() as folder:
        main(Path(folder), environment(Path(folder, "home")) | named)
