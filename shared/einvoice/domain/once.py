"""Once per what: whether an event starts something, repeats it, or conflicts with it.

Keys, digests and the document's state decide, never the time. A conflict raises NotAllowedError.
"""

from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from einvoice.domain.entry import Entry, Files, Happening, Operator, Reason, Status, Step, Stored, entry_id, resend_id
from einvoice.domain.event import Digests, Event, EventType
from einvoice.domain.refusals import ALREADY_GENERATED, NEVER_MAILED, NOT_A_DOCUMENT, OTHER_CONTENT, NotAllowedError
from einvoice.domain.terms import DeliveryMode, Stage
from einvoice.domain.transitions import check_unsent, note, restart
from einvoice.domain.value import Value


class Arrival(Value):
    event: Event
    digests: Digests
    file: Stored
    by: Operator | None = None  # who accepted a conflict as a correction


def admit(entry: Entry | None, arrival: Arrival, now: datetime, next_number: Callable[[], int]) -> Entry:
    """The entry after a `posted` or `corrected` event. For a repeat, it keeps its `event_id`."""
    event, digests = arrival.event, arrival.digests
    if entry is None:
        return _first(arrival, now, next_number())
    if event.revision > entry.revision:
        return correct(entry, arrival, now)
    if _is_overtaken(entry, arrival):
        return entry
    if digests.document != entry.digests.document:
        raise NotAllowedError(OTHER_CONTENT)
    # Released bytes cannot take in other extras, and to mail them regardless would drop the change unseen.
    if digests.extras != entry.digests.extras and (entry.released_at or not _awaits_data(entry)):
        raise NotAllowedError(OTHER_CONTENT)
    if digests != entry.digests and _awaits_data(entry):
        delivery = DeliveryMode.SEND if entry.delivery is DeliveryMode.SEND else event.delivery
        fixed = replace(_adopt(entry, arrival), delivery=delivery)
        return restart(fixed, now, Happening.DATA_FIXED, event.id, files=Files(event=arrival.file))
    if event.delivery is DeliveryMode.ATTACH:
        return entry
    if entry.delivery is DeliveryMode.ATTACH:
        return _order_send(entry, arrival, now)
    if digests.recipient != entry.digests.recipient:
        raise NotAllowedError(OTHER_CONTENT)
    return entry


def correct(entry: Entry, arrival: Arrival, now: datetime) -> Entry:
    check_unsent(entry)
    if entry.status is Status.GENERATED:
        raise NotAllowedError(ALREADY_GENERATED)
    corrected = replace(
        _adopt(entry, arrival),
        revision=max(arrival.event.revision, entry.revision + 1),
        overtaken=entry.overtaken | {entry.revision: entry.digests},
        delivery=arrival.event.delivery,
        released_at=None,
    )
    files = Files(event=arrival.file)
    return restart(corrected, now, Happening.CORRECTED, arrival.event.id, by=arrival.by, files=files)


def accept(entry: Entry, arrival: Arrival, now: datetime) -> Entry:
    """An operator takes a conflicting event as the document's correction. Doing so twice changes nothing."""
    if arrival.event.type is EventType.RESEND:
        raise NotAllowedError(NOT_A_DOCUMENT)
    return entry if entry.files.event == arrival.file else correct(entry, arrival, now)


def order_resend(
    document: Entry | None,
    request_id: str,
    recipients: tuple[str, ...],
    cause: Step,
    next_number: Callable[[], int],
) -> Entry:
    """An order of its own over the released files, so that its fate leaves the document as it is."""
    if document is None or not (document.status is Status.SENT or document.reason is Reason.BOUNCED):
        raise NotAllowedError(NEVER_MAILED)
    return Entry(
        id=resend_id(document.id, request_id),
        number=next_number(),
        key=document.key,
        request_id=request_id,
        event_id=cause.detail,
        revision=document.revision,
        digests=document.digests,
        delivery=DeliveryMode.SEND,
        addressee=replace(document.addressee, ordered=recipients or document.addressee.ordered),
        issue_date=document.issue_date,
        since=cause.at,
        stage=Stage.SEND,
        due_at=cause.at,
        max_attempts=document.max_attempts,
        files=document.files,
        summary=document.summary,
        released_at=document.released_at,
        history=(cause,),
    )


def _first(arrival: Arrival, now: datetime, number: int) -> Entry:
    event = arrival.event
    return Entry(
        id=entry_id(event.key),
        number=number,
        key=event.key,
        event_id=event.id,
        revision=event.revision,
        digests=arrival.digests,
        delivery=event.delivery,
        addressee=event.addressee,
        issue_date=event.issue_date,
        since=now,
        due_at=now,
        files=Files(event=arrival.file),
        history=(Step(at=now, what=Happening.RECEIVED, detail=event.id),),
    )


def _adopt(entry: Entry, arrival: Arrival) -> Entry:
    event = arrival.event
    return replace(
        entry, event_id=event.id, digests=arrival.digests, addressee=event.addressee, issue_date=event.issue_date
    )


def _is_overtaken(entry: Entry, arrival: Arrival) -> bool:
    """An earlier revision that comes late, or again. A posting of the corrected content is judged like any other."""
    if arrival.event.revision >= entry.revision:
        return False
    earlier = entry.overtaken.get(arrival.event.revision)
    if earlier == arrival.digests:
        return True
    if arrival.digests.content == entry.digests.content:
        return False
    if arrival.digests.document == entry.digests.document and _awaits_data(entry):
        return False
    return earlier is None or earlier.content == arrival.digests.content


def _awaits_data(entry: Entry) -> bool:
    return entry.reason in (Reason.FINDINGS, Reason.REJECTED)


def _order_send(entry: Entry, arrival: Arrival, now: datetime) -> Entry:
    """The event may bring the address that attaching did not need."""
    event, known = arrival.event, entry.addressee
    addressee = replace(
        known, ordered=event.addressee.ordered or known.ordered, fallback=event.addressee.fallback or known.fallback
    )
    digests = replace(entry.digests, recipient=arrival.digests.recipient)
    ordered = replace(entry, delivery=DeliveryMode.SEND, addressee=addressee, digests=digests)
    if entry.status is not Status.CANCELLED:
        ordered = replace(ordered, event_id=event.id)
    # A worker in stage 7 has already read `attach`, and would end the entry as Generated.
    if entry.status in (Status.GENERATED, Status.SKIPPED) or (entry.leased and entry.stage is Stage.SEND):
        return restart(ordered, now, Happening.SEND_ORDERED, event.id)
    return note(ordered, now, Happening.SEND_ORDERED, event.id)
