"""How a stage's findings end it."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from einvoice.domain import transitions
from einvoice.domain.entry import Entry, Reason
from einvoice.services.runner import Transition


def concluded(stopped_for: Reason | None, **results: Any) -> Transition:
    """Writes `results` into the entry's fields of those names, and stops it or passes it on."""

    def transition(entry: Entry, now: datetime) -> Entry:
        entry = replace(entry, **results)
        return transitions.stop(entry, now, stopped_for) if stopped_for else transitions.advance(entry, now)

    return transition
