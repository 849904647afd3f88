"""The sweeper: hands every due entry to its stage, takes back stuck work, and announces new failures."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice

from msgspec import json
from msgspec.structs import replace

from einvoice.adapters.controls import Controls
from einvoice.adapters.entries import DUE, PARTITIONS, PAUSED, Entries
from einvoice.adapters.parking import Parking
from einvoice.adapters.queues import Queue, StageQueues
from einvoice.adapters.table import Table, moment
from einvoice.adapters.tally import Tallies
from einvoice.adapters.telemetry import Metric, Telemetry
from einvoice.adapters.topic import Topic
from einvoice.domain import transitions
from einvoice.domain.entry import Entry, Status
from einvoice.domain.schedule import Calendar, Clock
from einvoice.domain.value import RefusedError, Value
from einvoice.formats.announcement import MOST_LISTED, announcement
from einvoice.services.dead_letters import DeadLetters
from einvoice.services.dispatch import Dispatch

MOST_LEGS = 6
"""Lambda ends a chain of about 16 invocations as a loop, and the seven stages follow the last leg."""

_PAGE = 500
_SWEEPS_UNTIL_OVERDUE = 2


class Leg(Value):
    """One invocation's share of a sweep."""

    until: datetime
    partitions: tuple[str, ...]
    after: dict[str, str] | None = None
    number: int = 1
    overdue: int = 0


@dataclass(frozen=True)
class Sweep:
    table: Table
    entries: Entries
    controls: Controls
    parking: Parking
    tallies: Tallies
    queues: StageQueues
    own_queue: Queue
    dead_letters: DeadLetters
    bookkeepers: Topic
    dispatch: Dispatch
    telemetry: Telemetry
    calendar: Calendar
    clock: Clock

    def start(self, has_time: Callable[[], bool]) -> None:
        partitions = PARTITIONS if self.controls.current().paused else (*PARTITIONS, PAUSED)
        self.resume(Leg(until=self.clock(), partitions=partitions), has_time)

    def resume(self, leg: Leg, has_time: Callable[[], bool]) -> None:
        failed: list[Entry] = []
        while leg.partitions:
            leg = self._page(leg, failed)
            if not has_time():
                break
        if leg.partitions and leg.number < MOST_LEGS:
            self.own_queue.send(json.encode(replace(leg, number=leg.number + 1)).decode())
            self._announce(failed, has_time)
        else:
            self._report(leg)
            self._announce(failed, has_time)
            self.dead_letters.tidy(has_time)

    def _page(self, leg: Leg, failed: list[Entry]) -> Leg:
        rows, after = self.table.page(
            DUE, leg.partitions[0], between=("0", moment(leg.until)), after=leg.after, limit=_PAGE
        )
        # The index may be stale, so the entries are read from the table.
        due = [each for each in self.entries.get_many(row["sk"] for row in rows) if _is_due(each, leg.until)]
        waiting = [entry for entry in due if entry.status.is_open and not entry.leased]
        self.queues.hint_all(waiting)
        taken_back = [self._take_back(entry) for entry in due if entry.leased]
        failed += [entry for entry in due + taken_back if entry.status is Status.FAILED]

        long_ago = next(islice(self.calendar.past_sweeps(leg.until), _SWEEPS_UNTIL_OVERDUE, None))
        overdue = sum(_is_due(entry, long_ago) and not entry.paused for entry in waiting)
        partitions = leg.partitions if after else leg.partitions[1:]
        return replace(leg, partitions=partitions, after=after, overdue=leg.overdue + overdue)

    def _take_back(self, entry: Entry) -> Entry:
        with suppress(RefusedError):
            entry = self.entries.change(entry.id, lambda old: transitions.take_back(old, self.clock()), entry)
            self.dispatch.follow(entry)
        return entry

    def _announce(self, failed: list[Entry], has_time: Callable[[], bool]) -> None:
        """Publishes first: after a crash, a failure is announced twice rather than never."""
        if news := [entry for entry in failed if not entry.acknowledged]:
            self.bookkeepers.publish(*announcement(news[:MOST_LISTED], len(news)))
        for entry in failed:
            self.entries.change(entry.id, partial(transitions.announced, due_at=entry.due_at), entry)
            if not has_time():
                return

    def _report(self, leg: Leg) -> None:
        now = self.clock()
        self.tallies.save(now)
        days = self.tallies.current(now).days.values()
        self.telemetry.count(Metric.OPEN_FAILURES, sum(day.get(Status.FAILED, 0) for day in days))
        self.telemetry.count(Metric.OPEN_CONFLICTS, self.parking.count_open())
        self.telemetry.count(Metric.OVERDUE, leg.overdue)
        self.telemetry.count(Metric.SWEEPS)


def _is_due(entry: Entry, until: datetime) -> bool:
    return entry.due_at is not None and entry.due_at <= until
