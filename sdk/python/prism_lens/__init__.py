"""Write a prism lens in Python.

A lens is a `lens.toml`, a `prompt.md`, and a `lens.py` that defines
`check(review: Review) -> None`. To build its own prompt, it also defines
`prompt(subject: Subject, assignment: Assignment, role: str) -> str | None`,
where `role` is the text of `prompt.md`.
"""

from ._host import log, setting
from ._prompt import Assignment, compose, only_on_leads
from ._review import Review, Search, Subject
from ._values import (
    Failure,
    File,
    Finding,
    Hit,
    Lead,
    PriorFinding,
    Rule,
    Severity,
    Side,
    Span,
    Status,
)

__all__ = [
    "Assignment",
    "Failure",
    "File",
    "Finding",
    "Hit",
    "Lead",
    "PriorFinding",
    "Review",
    "Rule",
    "Search",
    "Severity",
    "Side",
    "Span",
    "Status",
    "Subject",
    "compose",
    "log",
    "only_on_leads",
    "setting",
]
