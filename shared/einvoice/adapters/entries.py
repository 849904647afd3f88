"""Entries in the table, and the indexes that find them without a scan."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal
from zlib import crc32

from msgspec.structs import replace

from einvoice.adapters.table import SHARDS, Attributes, Index, Key, Table, Unread, moment
from einvoice.domain import once
from einvoice.domain.control import Departure
from einvoice.domain.entry import Entry, Status, Step, document_id, resend_id
from einvoice.domain.refusals import of_existing
from einvoice.domain.schedule import Clock

DUE = Index("due", "due_shard", "due_at")
BY_SHELF = Index("by_shelf", "shelf_shard", "since")
BY_TIME = Index("by_time", "shard", "since")
BY_NUMBER = Index("by_number", "shard", "number_key")
BY_PARTNER_NAME = Index("by_partner_name", "shard", "partner_name_key")
BY_PARTNER_NUMBER = Index("by_partner_number", "shard", "partner_number_key")

PARTITIONS = tuple(str(shard) for shard in range(SHARDS))
PAUSED = "paused"
"""The partition of DUE for entries that wait for the end of a pause, so that sweeps need not read past them."""

ACKNOWLEDGED = "Acknowledged"
RESTING = (*(status.value for status in Status if not status.is_open), ACKNOWLEDGED)

END_OF_TEXT = "\t"
"""Parts a search key from the date behind it. No search key holds it, and it sorts before a space."""

_COUNTING_DOWN = str.maketrans("0123456789", "9876543210")
_HISTORY_PAGE = 30
_NUMBER_BLOCK = 50
_LONGEST_KEY = 200  # characters; a sort key holds 1,024 bytes


def shelf_of(entry: Entry) -> str:
    """The status, but for acknowledged failures, which would otherwise bury the open ones."""
    return ACKNOWLEDGED if entry.acknowledged else entry.status.value


def search_key(text: str) -> str:
    return " ".join(text.casefold().split())[:_LONGEST_KEY]


def number_key(number: str) -> str:
    """Backwards, so that a prefix query finds RE-4711 by the 4711 that people quote."""
    return search_key(number[::-1])


def shard_of_number(number: str) -> str:
    """The same in any case and with any zeros in front, so that one query finds every spelling."""
    return PARTITIONS[crc32(number_key(number).rstrip("0").encode()) % SHARDS]


def key_of(entry_id: str) -> Key:
    """A document's resends share its partition."""
    return Key(f"entry#{document_id(entry_id)}", entry_id)


class Entries:
    def __init__(self, table: Table, clock: Clock) -> None:
        self._table = table
        self._clock = clock
        self._numbers = iter(range(0))

    def get(self, entry_id: str) -> Entry | None:
        return self._table.get(Entry, key_of(entry_id))

    def get_many(self, entry_ids: Iterable[str], unreadable: list[Exception] | None = None) -> list[Entry]:
        return self._table.get_many(Entry, map(key_of, entry_ids), unreadable)

    def with_resends(self, entry_id: str) -> list[Entry]:
        """The document first."""
        return self._table.values(Entry, key_of(entry_id).pk)

    def history(self, entry: Entry) -> list[Step]:
        pages = self._table.values(list[Step], f"history#{entry.id}") if entry.history_pages else []
        return [step for page in pages[: entry.history_pages] for step in page] + list(entry.history)

    def change(self, entry_id: str, transition: Callable[[Entry], Entry], believed: Entry | None = None) -> Entry:
        return self._change(entry_id, of_existing(transition), believed or Unread.UNREAD)

    def create_or_change(self, entry_id: str, decide: Callable[[Entry | None], Entry]) -> Entry:
        return self._change(entry_id, decide, None)

    def order_resend(self, document: str, request_id: str, recipients: tuple[str, ...], cause: Step) -> Entry:
        """Once per document and request: an order that exists is returned as it is."""

        def order(known: Entry | None) -> Entry:
            return known or once.order_resend(self.get(document), request_id, recipients, cause, self.next_number)

        return self._change(resend_id(document, request_id), order, Unread.UNREAD)

    def next_number(self) -> int:
        """A process takes numbers by the block, so that the counter is no hot key."""
        if (number := next(self._numbers, None)) is None:
            last = self._table.add(Key("counter"), _NUMBER_BLOCK)
            number = last - _NUMBER_BLOCK + 1
            self._numbers = iter(range(number + 1, last + 1))
        return number

    def departures(self, after: datetime) -> list[Departure]:
        return self._table.values(Departure, "departures", between=(moment(after), "~"))

    def _change(
        self, entry_id: str, decide: Callable[[Entry | None], Entry], believed: Entry | Literal[Unread.UNREAD] | None
    ) -> Entry:
        def prepared(old: Entry | None) -> Entry:
            new = decide(old)
            if old is None or new is old:
                return new
            if shelf_of(old) in RESTING and (shelf_of(old), old.since) != (shelf_of(new), new.since):
                # Before the write, since a departure that did not happen only costs the tally a recount.
                shelves = (shelf_of(old), shelf_of(new)) if new.since == old.since else (shelf_of(old),)
                key = Key("departures", f"{moment(self._clock())}#{old.id}#{shelf_of(old)}#{shelf_of(new)}")
                self._table.append(key, Departure(since=old.since, shelves=shelves))
            return self._with_short_history(new)

        return self._table.change(Entry, key_of(entry_id), prepared, believed=believed, attributes=_indexed)

    def _with_short_history(self, entry: Entry) -> Entry:
        """An item holds 400 KB. The oldest steps are long settled, so rival writers move the same ones."""
        if len(entry.history) < 2 * _HISTORY_PAGE:
            return entry
        self._table.append(Key(f"history#{entry.id}", f"{entry.history_pages:08}"), entry.history[:_HISTORY_PAGE])
        return replace(entry, history=entry.history[_HISTORY_PAGE:], history_pages=entry.history_pages + 1)


def _indexed(entry: Entry) -> Attributes:
    shard = PARTITIONS[int(entry.id[:4], 16) % SHARDS]
    return {
        "shard": shard_of_number(entry.key.number),
        "due_shard": (PAUSED if entry.paused else shard) if entry.due_at else None,
        "due_at": moment(entry.due_at) if entry.due_at else None,
        "shelf": shelf_of(entry),
        "shelf_shard": f"{shelf_of(entry)}#{shard}",
        "since": moment(entry.since),
        "reason": entry.reason,
        "company": entry.key.company,
        "type": entry.key.type,
        "number_key": f"{number_key(entry.key.number)}{END_OF_TEXT}{entry.issue_date or ''}",
        "partner_name_key": _partner_key(entry.addressee.name, entry),
        "partner_number_key": _partner_key(entry.addressee.number, entry),
    }


def _partner_key(text: str | None, entry: Entry) -> str | None:
    """The latest first, by issue and then arrival. With `since`, each new status would cost two writes an index."""
    arrival = entry.history[0].at
    age = f"{entry.issue_date or arrival.date()} {moment(arrival)}".translate(_COUNTING_DOWN)
    return f"{words}{END_OF_TEXT}{age}" if (words := search_key(text or "")) else None
