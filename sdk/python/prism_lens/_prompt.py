"""The standard shape of a prompt. Every SDK builds the same text."""

from typing import Any

from . import _host
from ._review import Subject
from ._values import SPACE, Finding, Lead, PriorFinding, Span

_MOST_LISTED = 20


class Assignment:
    """What one prompt is built from."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self.questions: list[str] = handle.questions()
        """The manifest's questions, after the user's tuning."""
        self.red_lines: list[str] = handle.red_lines()
        self.intent: str | None = handle.intent()
        """What the user says the change is for."""
        self.paths: list[str] = handle.paths()
        """The files of this batch."""
        self.findings: list[Finding] = list(map(_host.finding, handle.findings()))
        """What this lens's `check` reported."""
        self.leads: list[Lead] = list(map(_host.lead, handle.leads()))
        self.prior: list[PriorFinding] = list(map(_host.prior, handle.prior()))
        """Open findings of earlier reviews; always empty for a blind lens."""

    def attach(self, at: Span) -> None:
        """Asks the host to show these lines to the model, fenced as data."""
        _host.call(self._handle.attach, _host.to_span(at))


def compose(role: str, assignment: Assignment) -> str:
    """`role`, then the intent, questions, red lines, findings and leads that there are."""
    findings = [_note(each.at, f"{each.severity}: {each.title}") for each in assignment.findings]
    leads = [_note(each.at, each.note) for each in assignment.leads]
    intent = [] if assignment.intent is None else [assignment.intent]
    sections = {
        "The author's stated intent": intent,
        "Questions": assignment.questions,
        "Red lines": assignment.red_lines,
        "Already reported by pre-checks": findings[:_MOST_LISTED],
        "Leads to confirm or drop": leads[:_MOST_LISTED],
    }
    return role.strip(SPACE) + "".join(
        f"\n\n{heading}:" + "".join(f"\n- {item}" for item in items)
        for heading, items in sections.items()
        if items
    )


def only_on_leads(_: Subject, assignment: Assignment, role: str) -> str | None:
    """As `prompt = only_on_leads`, asks only where `check` gave a finding or a lead."""
    is_quiet = not assignment.findings and not assignment.leads
    return None if is_quiet else compose(role, assignment)


def _note(at: Span, text: str) -> str:
    side = " (before)" if at.side == "before" else ""
    return f"{at.path}:{at.first_line}{side}: {text}"
