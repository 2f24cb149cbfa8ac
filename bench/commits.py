#!/usr/bin/env python3
"""How long a review without a model takes on real commits.

    bench/commits.py CASES.jsonl REPOS

The arguments are those of `prism eval`. Every case is timed warm. The one with the median time is
then timed with an empty cache, and as one commit in its own repository and in one that is filled
to 50,000 files with copies of its files, each of which differs by a last line.
"""

import json
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import PRISM, Ran, environment, git, medians, run

FILES = 50_000


@dataclass
class Case:
    id: str
    clone: Path
    base: str
    head: str


def review(home: Path, clone: Path, *subject: str) -> Ran:
    """With the archive, as a user runs it; each review is the first of its topic."""
    state = home / "runner"
    shutil.rmtree(state, ignore_errors=True)
    flags = [*subject, "--no-model", "--state", str(state), "--format", "json"]
    return run(PRISM, "review", *flags, cwd=clone, env=environment(home), codes=(0, 1))


def timed(home: Path, case: Case) -> Ran:
    return review(home, case.clone, "--base", case.base, "--head", case.head)


def cold(work: Path, case: Case) -> Ran:
    shutil.rmtree(work / "cold", ignore_errors=True)
    return timed(work / "cold", case)


def rebuilt(case: Case, clone: Path, files: int) -> Path:
    """A repository whose last commit is the case, with at least this many files."""
    git("clone", "--quiet", "--shared", "--no-checkout", case.clone, clone, cwd=clone.parent)
    git("checkout", "--quiet", "-B", "change", case.base, cwd=clone)
    names = git("ls-files", "-z", cwd=clone).split("\0")[:-1]
    own = [(name, (clone / name).read_bytes()) for name in names if (clone / name).is_file()]
    for number in range(files - len(names)):
        copy, (name, content) = number // len(own), own[number % len(own)]
        path = clone / f"copies/{copy}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content + b"\n" * (copy + 1))
    git("add", "--all", "--force", cwd=clone)
    git("commit", "--quiet", "--allow-empty", "--message=base", cwd=clone)
    git("cherry-pick", f"{case.base}..{case.head}", cwd=clone)
    git("repack", "-dlq", "--window=0", cwd=clone)
    return clone


def main(work: Path, cases_file: Path, repos: Path) -> None:
    cases, home = [], work / "home"
    for row in map(json.loads, cases_file.read_text().splitlines()):
        clone = work / row["repo"]
        if not clone.exists():
            git("clone", "--quiet", "--shared", repos / row["repo"], clone, cwd=work)
        cases.append(Case(row["id"], clone, row["base"], row["head"]))

    for case in cases:
        timed(home, case)
    runs = medians(3, *(partial(timed, home, case) for case in cases))
    ranked = sorted(zip(runs, cases, strict=True), key=lambda pair: pair[0].seconds)
    times = [ran.seconds * 1e3 for ran, _ in ranked]
    ninth = statistics.quantiles(times, n=10)[-1]
    ran, case = ranked[len(ranked) // 2]
    print(f"{len(cases)} commits, warm: median {ran.seconds * 1e3:.0f} ms ({case.id},", end=" ")
    print(f"{ran.mebibytes:.0f} MiB), 90th percentile {ninth:.0f} ms, slowest {times[-1]:.0f} ms")
    [ran] = medians(5, partial(cold, work, case))
    print(f"the median one with an empty cache: {ran.seconds:.2f} s")

    small, large = (rebuilt(case, work / f"{files}-files", files) for files in (0, FILES))
    for label in ("as a commit", "uncommitted"):
        subject = ["--commit", "HEAD"] if label == "as a commit" else []
        if not subject:
            for clone in (small, large):
                git("reset", "--quiet", "HEAD~", cwd=clone)
        own, filled = medians(9, *(partial(review, home, at, *subject) for at in (small, large)))
        print(
            f"{label}: {own.seconds * 1e3:.0f} ms, and {filled.seconds * 1e3:.0f} ms among "
            f"{FILES:,} files, {filled.seconds / own.seconds:.1f} times"
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), Path(sys.argv[1]), Path(sys.argv[2]).resolve())
