"""Idempotency keys of events."""

from collections.abc import Callable

from einvoice.adapters.table import Key, Table
from einvoice.domain.entry import name_of
from einvoice.domain.event import Event
from einvoice.domain.intake import EventKey


class EventKeys:
    def __init__(self, table: Table) -> None:
        self._table = table

    def change(
        self, event: Event, decide: Callable[[EventKey | None], EventKey], believed: EventKey | None
    ) -> EventKey:
        key = Key(f"event#{name_of(event.key.company, event.id)}")
        return self._table.change(EventKey, key, decide, believed=believed)
