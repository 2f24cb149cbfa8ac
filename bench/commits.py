#!/usr/bin/env python3
"""How long a review without a model takes on real commits.

    bench/commits.py CASES.jsonl REPOS

The arguments are those of `prism eval`. Every case is timed warm, and again with its repository
filled with 50,000 copies of its files, each of which differs by its last lines. The case with
the median time is also timed with an empty cache, and as uncommitted work in both sizes.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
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


def commit_copies(clone: Path) -> str:
    """A commit whose only folder holds 50,000 files."""
    names = git("ls-files", "-z", cwd=clone).split("\0")[:-1]
    own = [(name, (clone / name).read_bytes()) for name in names if (clone / name).is_file()]
    git("switch", "--quiet", "--orphan", "copies", cwd=clone)
    for number in range(FILES):
        copy, (name, content) = number // len(own), own[number % len(own)]
        path = clone / f"copies/{copy}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content + b"\n" * (copy + 1))
    git("add", "--all", "--force", cwd=clone)
    git("commit", "--quiet", "--message=copies", cwd=clone)
    git("repack", "-dlq", "--window=0", cwd=clone)
    return git("rev-parse", "HEAD", cwd=clone).strip()


def among(copies: str, case: Case) -> Case:
    """The same change, with the copies on both of its sides."""
    commits: list[str] = []
    for side in (case.base, case.head):
        merge = ["merge-tree", "--write-tree", "--allow-unrelated-histories", side, copies]
        tree = git(*merge, cwd=case.clone).strip()
        parents = [flag for parent in commits for flag in ("-p", parent)]
        commits.append(git("commit-tree", tree, *parents, "-m", "filled", cwd=case.clone).strip())
    return Case(case.id, case.clone, *commits)


def uncommitted(case: Case, folder: Path) -> Path:
    git("worktree", "add", "--quiet", "--detach", folder, case.head, cwd=case.clone)
    git("reset", "--quiet", case.base, cwd=folder)
    # Git reads every file that is as new as its index, until the index is written again.
    time.sleep(1)
    git("status", cwd=folder)
    return folder


def spread(values: list[float], unit: str) -> str:
    middle, ninth = statistics.median(values), statistics.quantiles(values, n=10)[-1]
    return f"median {middle:.1f} {unit}, 90th percentile {ninth:.1f}, most {max(values):.1f}"


def main(work: Path, cases_file: Path, repos: Path) -> None:
    cases, home = [], work / "home"
    for row in map(json.loads, cases_file.read_text().splitlines()):
        clone = work / row["repo"]
        if not clone.exists():
            git("clone", "--quiet", "--shared", repos / row["repo"], clone, cwd=work)
        cases.append(Case(row["id"], clone, row["base"], row["head"]))

    medians(1, *(partial(timed, home, case) for case in cases))
    runs = medians(5, *(partial(timed, home, case) for case in cases))
    print(f"{len(cases)} commits, warm: {spread([ran.seconds * 1e3 for ran in runs], 'ms')}")
    ranked = sorted(zip(runs, cases, strict=True), key=lambda pair: pair[0].seconds)
    ran, middle = ranked[len(ranked) // 2]
    [first] = medians(5, partial(cold, work, middle))
    print(f"the median one, {middle.id}: {ran.mebibytes:.0f} MiB; {first.seconds:.2f} s uncached")

    copies = {clone: commit_copies(clone) for clone in {case.clone for case in cases}}
    ratios, slowest = [], 0.0
    for case in cases:
        both = (case, among(copies[case.clone], case))
        own, filled = medians(3, *(partial(timed, home, one) for one in both))
        ratios.append(filled.seconds / own.seconds)
        slowest = max(slowest, filled.seconds)
    print(f"among {FILES:,} more files: {spread(ratios, 'times')}; slowest {slowest:.1f} s")
    print(f"  {sum(ratio <= 3 for ratio in ratios)} of {len(ratios)} take at most 3 times as long")

    both = (middle, among(copies[middle.clone], middle))
    small, large = (uncommitted(case, work / f"tree-{n}") for n, case in enumerate(both))
    status = partial(run, "git", "status", cwd=large, env=environment(home))
    own, filled, by_git = medians(9, *(partial(review, home, at) for at in (small, large)), status)
    print(
        f"the median one, uncommitted: {own.seconds * 1e3:.0f} ms and {filled.seconds * 1e3:.0f} "
        f"ms, {filled.seconds / own.seconds:.1f} times; git status: {by_git.seconds * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), Path(sys.argv[1]), Path(sys.argv[2]).resolve())
