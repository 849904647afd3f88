"""All that is known of one entry, and what an operator could do with it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from einvoice.adapters.entries import Entries
from einvoice.adapters.listing import Listing
from einvoice.domain import once, transitions
from einvoice.domain.entry import Entry, Happening, Operator, Status, Step, Stored
from einvoice.domain.finding import Finding
from einvoice.domain.intake import Parked
from einvoice.domain.refusals import UNKNOWN_ENTRY, NotAllowedError
from einvoice.domain.value import Value
from einvoice.services.findings import FindingsStore

MOST_FINDINGS = 200
"""Shown with an entry. The file `findings` holds them all."""


class Action(StrEnum):
    REQUEUE = "requeue"
    RUN_NOW = "run-now"
    RESOLVE = "resolve"
    RESEND = "resend"
    ACKNOWLEDGE = "acknowledge"
    CANCEL = "cancel"


class Dossier(Value):
    entry: Entry
    resends: list[Entry]  # of a document, the oldest first
    history: list[Step]
    findings: list[Finding]
    conflicts: list[Parked]  # under its number, among the latest page of the open ones


@dataclass(frozen=True)
class Dossiers:
    entries: Entries
    findings: FindingsStore
    listing: Listing

    def of(self, entry_id: str) -> Dossier:
        family = {entry.id: entry for entry in self.entries.with_resends(entry_id)}
        if (entry := family.pop(entry_id, None)) is None:
            raise NotAllowedError(UNKNOWN_ENTRY)
        return Dossier(
            entry=entry,
            resends=[] if entry.is_resend else sorted(family.values(), key=lambda order: order.history[0].at),
            history=self.entries.history(entry),
            findings=self.findings.read(entry)[:MOST_FINDINGS],
            conflicts=[each for each in self.listing.parked(is_open=True).records if each.key == entry.key],
        )


def files_of(entry: Entry) -> dict[str, Stored]:
    return entry.files.by_name() | ({"findings": entry.findings.file} if entry.findings.file else {})


def was_redirected(entry: Entry) -> bool:
    """Its mail went to the stack's trial address, and to no customer."""
    endings = (
        step.what for step in reversed(entry.history) if step.what in (Happening.REDIRECTED, Happening.GENERATED)
    )
    return entry.status is Status.GENERATED and next(endings, None) is Happening.REDIRECTED


def may_be_resent(family: Iterable[Entry]) -> bool:
    """Whether a resend has brought the document to someone, or still will."""
    return any(each.is_resend and (each.status.is_open or transitions.may_have_arrived(each)) for each in family)


def possible_actions(entry: Entry) -> list[Action]:
    """Each is tried on the entry and its result thrown away, so that no button can disagree with its transition."""
    now, by = entry.since, Operator(who="")
    trials: dict[Action, Callable[[], Entry]] = {
        Action.RESOLVE: lambda: transitions.resolve(entry, now, by, sent=True),
        Action.REQUEUE: lambda: transitions.requeue(entry, now, by, second_mail=True),
        Action.RUN_NOW: lambda: transitions.run_now(entry, now, by),
        Action.RESEND: lambda: once.order_resend(None if entry.is_resend else entry, "", (), entry.history[0], int),
        Action.ACKNOWLEDGE: lambda: transitions.acknowledge(entry, now, by),
        Action.CANCEL: lambda: transitions.cancel(entry, now, by),
    }
    possible = []
    for action, trial in trials.items():
        with suppress(NotAllowedError):
            trial()
            possible.append(action)
    return possible
