"""What follows a write: the next message, the log line and the metric."""

from dataclasses import dataclass

from einvoice.adapters.queues import StageQueues
from einvoice.adapters.telemetry import Metric, Telemetry
from einvoice.domain.entry import Entry, Status


@dataclass(frozen=True)
class Dispatch:
    queues: StageQueues
    telemetry: Telemetry

    def follow(self, entry: Entry) -> None:
        """The state is written first. If the message is lost, the sweeper finds the entry by its `due_at`."""
        self.telemetry.log(entry.history[-1].what, entry)
        if entry.status is Status.PROCESSING:
            self.queues.hint(entry)
        elif entry.status is Status.FAILED:
            self.queues.dead_letter(entry)
        if metric := Metric.__members__.get(entry.status.name):
            self.telemetry.count(metric)
