"""Counts of the entries at rest, at a cost that does not grow with the table.

Counters that every transition updates would need a transaction on a hot item. Instead each sweep counts, from an
index, what has come to rest since the last one, and counts a day afresh when an entry has left it.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from msgspec.structs import replace

from einvoice.adapters.entries import BY_TIME, PARTITIONS, RESTING, Entries
from einvoice.adapters.table import SETTLED, Key, Table, moment
from einvoice.domain.control import Tally
from einvoice.domain.schedule import Calendar

_MOST_RECOUNTS = 20  # days at a time, so that a re-queue across years cannot outlast a sweep
_KEY = Key("tally")
_BEGINNING = datetime(2000, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class Tallies:
    def __init__(self, table: Table, entries: Entries, calendar: Calendar) -> None:
        self._table = table
        self._entries = entries
        self._calendar = calendar

    def current(self, now: datetime) -> Tally:
        return self._counted(self._table.get(Tally, _KEY) or Tally(), now)

    def save(self, now: datetime) -> None:
        self._table.change(Tally, _KEY, lambda old: replace(self._counted(old or Tally(), now - SETTLED), swept_at=now))

    def _counted(self, tally: Tally, until: datetime) -> Tally:
        through = tally.through or _BEGINNING
        days = {day: Counter(counts) for day, counts in tally.days.items()}
        spans = [(through + _TICK, until)]
        left = {self._calendar.day_of(since) for since in self._entries.departures(through) if since <= through}
        stale = list(dict.fromkeys([*tally.stale, *sorted(left)]))
        for day in stale[:_MOST_RECOUNTS]:
            days.pop(day, None)
            spans.append((self._calendar.at(day), min(through, self._calendar.at(day + timedelta(1)) - _TICK)))
        for start, end in spans:
            for day, shelf in self._resting(start, end):
                days.setdefault(day, Counter())[shelf] += 1
        counted = {day: dict(days[day]) for day in sorted(days)}
        return replace(tally, through=max(through, until), days=counted, stale=tuple(stale[_MOST_RECOUNTS:]))

    def _resting(self, start: datetime, end: datetime) -> Iterator[tuple[date, str]]:
        for partition in PARTITIONS if start <= end else ():
            for row in self._table.rows(BY_TIME, partition, between=(moment(start), moment(end))):
                if row["shelf"] in RESTING:
                    yield self._calendar.day_of(datetime.fromisoformat(row["since"])), row["shelf"]
