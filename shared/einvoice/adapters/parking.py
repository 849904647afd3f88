"""Conflicts and unreadable messages. They share an index with the entries, on shelves of their own."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from einvoice.adapters.entries import BY_SHELF
from einvoice.adapters.table import SETTLED, Attributes, Key, Table, moment
from einvoice.domain.control import Watermark
from einvoice.domain.intake import Parked
from einvoice.domain.refusals import of_existing

OPEN, CLOSED = "Parked#open", "Parked#closed"
_COUNTED = 1000
_ANNOUNCED = Key("announced")


class Parking:
    def __init__(self, table: Table) -> None:
        self._table = table

    def add(self, parked: Parked) -> Parked:
        """The same message again adds nothing."""
        return self._table.change(Parked, _key(parked.id), lambda known: known or parked, attributes=_indexed)

    def get(self, parked_id: str) -> Parked | None:
        return self._table.get(Parked, _key(parked_id))

    def get_many(self, parked_ids: Iterable[str]) -> list[Parked]:
        return self._table.get_many(Parked, map(_key, parked_ids))

    def change(self, parked_id: str, decide: Callable[[Parked], Parked]) -> Parked:
        return self._table.change(Parked, _key(parked_id), of_existing(decide), attributes=_indexed)

    def news(self, now: datetime) -> list[Parked]:
        """The open ones that came after those last announced, oldest first. The index has had time to show them."""
        mark = self._table.get(Watermark, _ANNOUNCED)
        span = (moment(mark.through + timedelta.resolution) if mark else "0", moment(now - SETTLED))
        rows = self._table.page(BY_SHELF, OPEN, between=span, limit=_COUNTED).rows if span[0] <= span[1] else []
        return self.get_many(row["sk"] for row in rows)

    def announced(self, last: Parked) -> None:
        self._table.change(Watermark, _ANNOUNCED, lambda _: Watermark(through=last.since))

    def count_open(self) -> int:
        """Up to 1,000."""
        return len(self._table.page(BY_SHELF, OPEN, limit=_COUNTED).rows)


def _key(parked_id: str) -> Key:
    return Key(f"parked#{parked_id}", parked_id)


def _indexed(parked: Parked) -> Attributes:
    return {"shelf_shard": OPEN if parked.open else CLOSED, "since": moment(parked.since), "reason": parked.outcome}
