"""What intake remembers: each event's idempotency key, and the messages that it could not turn into work."""

from datetime import datetime
from enum import StrEnum

from einvoice.domain.entry import Step, Stored
from einvoice.domain.event import DocumentKey
from einvoice.domain.finding import Text
from einvoice.domain.value import Record


class Outcome(StrEnum):
    ENQUEUED = "enqueued"
    REPEAT = "repeat"
    CONFLICT = "conflict"
    UNREADABLE = "unreadable"  # not an event at all


class EventKey(Record):
    """One per company and eventId, kept for good: an event replayed after years is still a repeat."""

    content: str  # tells the same event from another one under its ID
    result: str  # the ID of the entry that it is about
    running_until: datetime | None = None  # past this, the action was abandoned and may be resumed
    outcome: Outcome | None = None  # set once it is finished
    message: Stored | None = None


class Parked(Record):
    """A conflict or an unreadable message, kept for operations."""

    id: str
    outcome: Outcome
    why: Text
    message: Stored
    event_id: str | None = None
    key: DocumentKey | None = None
    since: datetime
    open: bool = True
    history: tuple[Step, ...] = ()
