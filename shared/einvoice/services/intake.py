"""Intake: a message from the ingress becomes an entry, a repeat, or something parked for operations."""

from dataclasses import dataclass
from hashlib import sha256

from msgspec.structs import replace

from einvoice.adapters.archive import Archive
from einvoice.adapters.entries import Entries
from einvoice.adapters.event_keys import EventKeys
from einvoice.adapters.inbox import Inbox
from einvoice.adapters.parking import Parking
from einvoice.adapters.telemetry import Metric, Telemetry
from einvoice.domain import once
from einvoice.domain.entry import Entry, Happening, Operator, Step, Stored, entry_id, name_of
from einvoice.domain.event import Digests, Event, EventType
from einvoice.domain.finding import Text, UnreadableError
from einvoice.domain.intake import EventKey, Outcome, Parked
from einvoice.domain.refusals import EVENT_ID_REUSED, NotAllowedError
from einvoice.domain.schedule import LEASE, Clock
from einvoice.domain.value import RefusedError, Value
from einvoice.formats.event import digests, read_event, read_message
from einvoice.formats.json_input import LARGEST_MESSAGE

_MOST_CAUSES = 10


class StillRunningError(RefusedError):
    """Another worker is taking this event in. It is neither started again nor reported as finished."""


class Receipt(Value):
    outcome: Outcome
    event_id: str | None = None
    entry: str | None = None
    why: Text | None = None  # of a conflict, or of an unreadable message


@dataclass(frozen=True)
class Intake:
    entries: Entries
    keys: EventKeys
    parking: Parking
    archive: Archive
    inbox: Inbox
    telemetry: Telemetry
    clock: Clock

    def take(self, raw: bytes, *, replay: bool = False) -> Receipt:
        """`replay` judges anew an event that once ended as a conflict."""
        try:
            message = read_message(raw)
            if message.keys() == {"s3"}:
                raw = self.inbox.fetch(message["s3"], LARGEST_MESSAGE)
                message = read_message(raw)
            event = read_event(message)
            receipt = self._take_event(event, digests(event), raw, replay)
        except UnreadableError as error:
            causes = error.findings[:_MOST_CAUSES]
            why = Text(de=" ".join(each.message_de for each in causes), en=" ".join(each.message for each in causes))
            receipt = self.park(raw, Outcome.UNREADABLE, why)
        self.telemetry.count(Metric[receipt.outcome.name])
        return receipt

    def park(
        self, raw: bytes, outcome: Outcome, why: Text, event: Event | None = None, *, reopen: bool = False
    ) -> Receipt:
        """`reopen` is for a message that was never judged, and would be lost behind an earlier copy that is closed."""
        parked = Parked(
            id=sha256(raw).hexdigest()[:32],
            outcome=outcome,
            why=why,
            message=self._keep(raw),
            event_id=event.id if event else None,
            key=event.key if event else None,
            since=self.clock(),
        )
        known = self.parking.add(parked)
        # A dead letter has no key until its replay ends as a conflict. Only with one can it become a correction.
        if (reopen and not known.open) or (event and known.key is None):
            self.parking.change(parked.id, lambda old: replace(parked, history=old.history))
        self.telemetry.log("parked", outcome=outcome, parked_id=parked.id)
        return Receipt(outcome=outcome, event_id=parked.event_id, why=why)

    def accept_as_correction(self, file: Stored, by: Operator) -> Entry:
        event = read_event(read_message(self.archive.get(file)))
        arrival = once.Arrival(event=event, digests=digests(event), file=file, by=by)
        return self.entries.change(entry_id(event.key), lambda entry: once.accept(entry, arrival, self.clock()))

    def _take_event(self, event: Event, parts: Digests, raw: bytes, replay: bool) -> Receipt:
        """Key, effect, result. Each step can be repeated, so whoever finds an abandoned key starts from the top."""
        target = entry_id(event.key, event.request_id)
        content = name_of(target, str(event.revision), *parts.content)
        try:
            key = self.keys.change(event, lambda known: self._begin(known, content, target, replay), None)
        except NotAllowedError as conflict:
            return self.park(raw, Outcome.CONFLICT, conflict.why, event)
        if key.outcome:
            outcome = Outcome.CONFLICT if key.outcome is Outcome.CONFLICT else Outcome.REPEAT
            return Receipt(outcome=outcome, event_id=event.id, entry=target)

        file = self._keep(raw)
        try:
            entry = self._apply(once.Arrival(event=event, digests=parts, file=file))
        except NotAllowedError as conflict:
            receipt = self.park(raw, Outcome.CONFLICT, conflict.why, event)
        else:
            outcome = Outcome.ENQUEUED if entry.event_id == event.id else Outcome.REPEAT
            receipt = Receipt(outcome=outcome, event_id=event.id, entry=target)
            self.telemetry.log("taken in", entry, outcome=outcome)
        finished = replace(key, running_until=None, outcome=receipt.outcome, message=file)
        self.keys.change(event, lambda known: known if known and known.outcome else finished, key)
        return receipt

    def _begin(self, known: EventKey | None, content: str, target: str, replay: bool) -> EventKey:
        now = self.clock()
        if known and known.content != content:
            raise NotAllowedError(EVENT_ID_REUSED)
        if known and known.running_until and now < known.running_until:
            raise StillRunningError
        if known and known.outcome and not (replay and known.outcome is Outcome.CONFLICT):
            return known
        return EventKey(content=content, result=target, running_until=now + LEASE)

    def _apply(self, arrival: once.Arrival) -> Entry:
        event, number = arrival.event, self.entries.next_number
        if event.type is EventType.RESEND and event.request_id:
            cause = Step(at=self.clock(), what=Happening.RECEIVED, detail=event.id)
            return self.entries.order_resend(entry_id(event.key), event.request_id, event.addressee.ordered, cause)
        return self.entries.create_or_change(
            entry_id(event.key), lambda entry: once.admit(entry, arrival, self.clock(), number)
        )

    def _keep(self, raw: bytes) -> Stored:
        return self.archive.put("events", "json", raw)
