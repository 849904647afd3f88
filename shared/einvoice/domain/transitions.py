"""All that may happen to an entry.

Each transition is a pure function from an entry to its successor, stored by one conditional write. One that
does not apply raises RefusedError, or returns the entry itself where that is no fault.

    Pending ──claim──▶ Processing ──▶ Sent │ Generated │ Skipped
       ▲                 │     ▲
       │                 ▼     │ claim
       └──re-queue── Failed ◀─ Error          cancel: anything provably unsent ──▶ Cancelled
"""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from einvoice.domain.entry import Entry, Files, Findings, Happening, Hint, Mail, Operator, Reason, Status, Step
from einvoice.domain.failure import FailureError, Kind
from einvoice.domain.finding import Text
from einvoice.domain.refusals import (
    ALREADY_RUNNING,
    CHANGED_MEANWHILE,
    MAY_HAVE_LEFT,
    NEEDS_SECOND_MAIL,
    NOT_CANCELLABLE,
    NOT_FAILED,
    NOT_REQUEUEABLE,
    NOT_UNKNOWN,
    NOT_WAITING,
    NotAllowedError,
)
from einvoice.domain.schedule import LEASE, backoff
from einvoice.domain.terms import Stage
from einvoice.domain.value import RefusedError

LONGEST_DETAIL = 600
_CORRECTED_TOO_LATE = (
    "The mail with an earlier revision has left after all, so this correction was not sent. "
    "Re-queue it only if the customer may get a second invoice under this number."
)
_FINAL = {
    Kind.PERMANENT: Reason.PERMANENT,
    Kind.AUTHENTICATION: Reason.AUTHENTICATION,
    Kind.UNKNOWN_DELIVERY: Reason.DELIVERY_UNKNOWN,
}


class StaleError(RefusedError):
    """The message or lease belongs to a past state of the entry."""


# Workers. The runner calls `check_lease` in the same write as each transition that follows a claim.


def claim(entry: Entry, hint: Hint, now: datetime) -> Entry:
    """An entry whose retry is not yet due stays as it is."""
    if not entry.status.is_open or entry.leased or not is_current(entry, hint):
        raise StaleError
    if entry.status is not Status.PROCESSING and entry.due_at and now < entry.due_at:
        return entry
    return _become(entry, Status.PROCESSING, now, due_at=now + LEASE, leased=True, busy_since=entry.busy_since)


def is_current(entry: Entry, hint: Hint) -> bool:
    return (entry.stage, entry.epoch) == (hint.stage, hint.epoch)


def check_lease(entry: Entry, hint: Hint, now: datetime) -> Entry:
    if not entry.leased or not is_current(entry, hint) or lease_has_ended(entry, now):
        raise StaleError
    return entry


def check_holder(entry: Entry, held: Entry) -> Entry:
    """A retry keeps stage and epoch, so only its end tells the next worker's lease from the one that was given up."""
    if entry.due_at != held.due_at:
        raise StaleError
    return entry


def lease_has_ended(entry: Entry, now: datetime) -> bool:
    return entry.leased and entry.due_at is not None and entry.due_at <= now


def advance(entry: Entry, now: datetime) -> Entry:
    """`due_at` lets the sweeper repair a lost message. It is no lease, so a long queue costs no attempt."""
    passed = note(entry, now, Happening.PASSED)
    return _become(passed, Status.PROCESSING, now, due_at=now + LEASE, stage=entry.stage.following)


def stop(entry: Entry, now: datetime, reason: Reason) -> Entry:
    return _fail_for_good(note(entry, now, Happening.STOPPED, reason), reason, now)


def skip(entry: Entry, now: datetime) -> Entry:
    return _become(note(entry, now, Happening.SKIPPED), Status.SKIPPED, now)


def release(entry: Entry, now: datetime) -> Entry:
    return entry if entry.released_at else replace(note(entry, now, Happening.RELEASED), released_at=now)


def keep_unsent(entry: Entry, now: datetime) -> Entry:
    return _become(note(entry, now, Happening.GENERATED), Status.GENERATED, now)


def pause(entry: Entry, now: datetime) -> Entry:
    return _wait(entry, now, "Sending is paused.", due_at=now, paused=True)


def intend(entry: Entry, now: datetime, mail: Mail) -> Entry:
    """Sets the mark. From here on, whoever finds the entry must assume that the mail has left."""
    if entry.mail not in (None, mail):
        raise StaleError
    return entry if entry.mail else replace(note(entry, now, Happening.SENDING, ", ".join(mail.recipients)), mail=mail)


def fail(entry: Entry, now: datetime, failure: FailureError) -> Entry:
    if failure.kind is not Kind.UNKNOWN_DELIVERY:
        entry = replace(entry, mail=None)
    if failure.kind is Kind.BUSY:
        return _wait(entry, now, str(failure), due_at=now + failure.wait, busy_since=entry.busy_since or now)
    entry = replace(note(entry, now, Happening.ATTEMPT_FAILED, str(failure)), attempts=entry.attempts + 1)
    if failure.kind in _FINAL:
        return _fail_for_good(entry, _FINAL[failure.kind], now)
    if entry.attempts >= entry.max_attempts:
        return _fail_for_good(entry, Reason.EXHAUSTED, now)
    return _become(entry, Status.ERROR, now, due_at=now + backoff(entry.attempts, entry.number))


# The sweeper.


def take_back(entry: Entry, now: datetime) -> Entry:
    """A crash counts as an attempt, so that a poison document ends. The new epoch shuts the former holder out."""
    if not lease_has_ended(entry, now):
        raise StaleError
    kind = Kind.UNKNOWN_DELIVERY if entry.mail else Kind.RECOVERABLE
    return fail(_next_epoch(entry), now, FailureError(kind, "The worker crashed or ran out of time."))


def announced(entry: Entry, due_at: datetime | None) -> Entry:
    """`due_at` tells the failure that was announced from a later one."""
    return replace(entry, due_at=None) if (entry.status, entry.due_at) == (Status.FAILED, due_at) else entry


# The mail service. Its word counts whenever it comes, and in any order, so none of these needs a lease.


def accepted(entry: Entry, now: datetime, tag: str, message_id: str) -> Entry:
    if entry.mail is None and entry.dismissed and entry.dismissed.tag == tag:
        # The operator was wrong, and the second mail has not left yet.
        entry = replace(_next_epoch(entry), mail=entry.dismissed, dismissed=None)
    if entry.mail is None or entry.mail.tag != tag or entry.mail.message_id:
        return entry
    mail = replace(entry.mail, message_id=message_id)
    if mail.superseded:
        entry = note(replace(entry, mail=mail), now, Happening.ATTEMPT_FAILED, _CORRECTED_TOO_LATE)
        return _fail_for_good(entry, Reason.PERMANENT, now)
    return _sent(entry, mail, now)


def bounced(entry: Entry, now: datetime, tag: str, addresses: tuple[str, ...], diagnosis: str) -> Entry:
    """Only the document's own recipients count: the bounce of a blind copy is noted, and fails nothing."""
    entry = note_once(entry, now, Happening.BOUNCED, f"{', '.join(addresses)}: {diagnosis}")
    if entry.mail is None or entry.mail.tag != tag:
        return entry
    named = {address.casefold() for address in (*addresses, *entry.mail.bounced)}
    lost = tuple(address for address in entry.mail.recipients if address.casefold() in named)
    if lost == entry.mail.bounced:
        return entry
    # A bounce makes a plain re-queue legal. The new epoch keeps that from a click on a page that did not show it.
    return _fail_for_good(replace(_next_epoch(entry), mail=replace(entry.mail, bounced=lost)), Reason.BOUNCED, now)


# Operators. Each action raises the epoch, and `check_seen` lets a second click fall flat.


def check_seen(entry: Entry, epoch: int) -> Entry:
    if entry.epoch != epoch:
        raise NotAllowedError(CHANGED_MEANWHILE)
    return entry


def check_unsent(entry: Entry) -> Entry:
    _require(entry.mail is None, MAY_HAVE_LEFT)
    return entry


def may_have_arrived(entry: Entry) -> bool:
    return entry.mail is not None and entry.mail.bounced != entry.mail.recipients


def requeue(
    entry: Entry, now: datetime, by: Operator, recipients: tuple[str, ...] = (), *, second_mail: bool = False
) -> Entry:
    _require(not entry.status.is_open and entry.status is not Status.SENT, NOT_REQUEUEABLE)
    if may_have_arrived(entry):
        _require(second_mail, NEEDS_SECOND_MAIL)
        entry = _dismiss(note(entry, now, Happening.SECOND_MAIL_ACCEPTED, by=by))
    entry = replace(entry, mail=None, addressee=replace(entry.addressee, ordered=recipients or entry.addressee.ordered))
    return restart(entry, now, Happening.REQUEUED, ", ".join(recipients), by=by)


def run_now(entry: Entry, now: datetime, by: Operator) -> Entry:
    _require(entry.status.is_open, NOT_WAITING)
    _require(not entry.leased, ALREADY_RUNNING)
    return replace(_next_epoch(note(entry, now, Happening.RUN_NOW, by=by)), due_at=now)


def cancel(entry: Entry, now: datetime, by: Operator) -> Entry:
    check_unsent(entry)
    _require(entry.status.is_open or entry.status is Status.FAILED, NOT_CANCELLABLE)
    return _become(_next_epoch(note(entry, now, Happening.CANCELLED, by=by)), Status.CANCELLED, now)


def resolve(entry: Entry, now: datetime, by: Operator, *, sent: bool) -> Entry:
    if entry.reason is not Reason.DELIVERY_UNKNOWN or entry.mail is None:
        raise NotAllowedError(NOT_UNKNOWN)
    if sent:
        return _sent(_next_epoch(note(entry, now, Happening.RESOLVED_SENT, by=by)), entry.mail, now)
    return restart(_dismiss(entry), now, Happening.RESOLVED_UNSENT, by=by)


def acknowledge(entry: Entry, now: datetime, by: Operator) -> Entry:
    _require(entry.status is Status.FAILED and not entry.acknowledged, NOT_FAILED)
    return replace(_next_epoch(note(entry, now, Happening.ACKNOWLEDGED, by=by)), acknowledged=True)


# What operators and new events share.


def restart(
    entry: Entry,
    now: datetime,
    what: Happening,
    detail: str = "",
    *,
    by: Operator | None = None,
    files: Files | None = None,
) -> Entry:
    """Back to Pending. Released bytes stay and resume at stage 7; all else starts at stage 1, from `files` if given."""
    step = Step(at=now, what=what, detail=detail[:LONGEST_DETAIL], by=by)
    if entry.released_at is None:
        files = files or Files(event=entry.files.event)
        step = replace(step, superseded=None if files == entry.files else entry.files)
        entry = replace(entry, stage=Stage.SOURCE, files=files, findings=Findings(), summary=None)
        entry = replace(entry, dismissed=entry.dismissed and replace(entry.dismissed, superseded=True))
    entry = replace(_next_epoch(entry), attempts=0, history=(*entry.history, step))
    return _become(entry, Status.PENDING, now, due_at=now)


def note(entry: Entry, now: datetime, what: Happening, detail: str = "", *, by: Operator | None = None) -> Entry:
    step = Step(at=now, what=what, stage=entry.stage, detail=detail[:LONGEST_DETAIL], by=by)
    return replace(entry, history=(*entry.history, step))


def note_once(entry: Entry, now: datetime, what: Happening, detail: str) -> Entry:
    """For news of the latest mail, which may come twice."""
    for step in reversed(entry.history):
        if (step.what, step.detail) == (what, detail[:LONGEST_DETAIL]):
            return entry
        if step.what is Happening.SENDING:
            break
    return note(entry, now, what, detail)


def _become(entry: Entry, status: Status, now: datetime, **changes: Any) -> Entry:
    cleared = dict.fromkeys(("due_at", "busy_since", "reason")) | dict.fromkeys(
        ("leased", "paused", "acknowledged"), False
    )
    return replace(entry, status=status, since=entry.since if status is entry.status else now, **cleared | changes)


def _fail_for_good(entry: Entry, reason: Reason, now: datetime) -> Entry:
    return _become(entry, Status.FAILED, now, due_at=now, reason=reason)


def _wait(entry: Entry, now: datetime, why: str, **changes: Any) -> Entry:
    return _become(note_once(entry, now, Happening.WAITING, why), Status.PENDING, now, **changes)


def _sent(entry: Entry, mail: Mail, now: datetime) -> Entry:
    if mail.redirected:
        entry = note(entry, now, Happening.REDIRECTED, ", ".join(mail.recipients))
        return _become(entry, Status.GENERATED, now, mail=None)
    return _become(note(entry, now, Happening.SENT, mail.message_id or ""), Status.SENT, now, mail=mail)


def _dismiss(entry: Entry) -> Entry:
    in_doubt = entry.reason is Reason.DELIVERY_UNKNOWN and entry.mail and not entry.mail.redirected
    return replace(entry, mail=None, dismissed=entry.mail if in_doubt else None)


def _next_epoch(entry: Entry) -> Entry:
    return replace(entry, epoch=entry.epoch + 1)


def _require(condition: bool, otherwise: Text) -> None:
    if not condition:
        raise NotAllowedError(otherwise)
