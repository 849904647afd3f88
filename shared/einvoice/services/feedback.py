"""SES's events: they settle an unknown delivery, and report bounces and complaints."""

from dataclasses import dataclass
from datetime import datetime

from einvoice.adapters.entries import Entries
from einvoice.adapters.telemetry import Metric, Telemetry
from einvoice.domain import transitions
from einvoice.domain.entry import Entry, Happening
from einvoice.domain.schedule import Clock
from einvoice.formats.ses_event import MailEvent, read_mail_event
from einvoice.services.dispatch import Dispatch

_NOTED = {"delivered": Happening.DELIVERED, "delayed": Happening.DELAYED, "complaint": Happening.COMPLAINT}


@dataclass(frozen=True)
class Feedback:
    entries: Entries
    dispatch: Dispatch
    telemetry: Telemetry
    clock: Clock

    def take(self, body: str) -> None:
        event = read_mail_event(body)
        before = self.entries.get(event.entry) if event else None
        if event is None or before is None:
            return
        after = self.entries.change(before.id, lambda entry: _applied(entry, event, self.clock()), before)
        if event.kind == "complaint":
            self.telemetry.count(Metric.COMPLAINT)
        if not after.status.is_open and (after.status, after.reason) != (before.status, before.reason):
            self.dispatch.follow(after)


def _applied(entry: Entry, event: MailEvent, now: datetime) -> Entry:
    """Any event proves that SES took the mail."""
    entry = transitions.accepted(entry, now, event.tag, event.message_id)
    if event.kind == "bounced":
        return transitions.bounced(entry, now, event.tag, event.addresses, event.detail)
    if event.kind in _NOTED:
        detail = ": ".join(filter(None, (", ".join(event.addresses), event.detail)))
        return transitions.note_once(entry, now, _NOTED[event.kind], detail)
    return entry
