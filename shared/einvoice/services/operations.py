"""What operators can do. The page, the API and the commands all come here. A refusal is a NotAllowedError."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from einvoice.adapters.archive import Archive
from einvoice.adapters.controls import Controls
from einvoice.adapters.entries import Entries
from einvoice.adapters.parking import Parking
from einvoice.adapters.queues import StageQueues
from einvoice.adapters.telemetry import Telemetry
from einvoice.domain import transitions
from einvoice.domain.control import Control
from einvoice.domain.entry import Entry, Happening, Operator, Reason, Step, document_id
from einvoice.domain.intake import Outcome, Parked
from einvoice.domain.refusals import (
    ALREADY_CLOSED,
    BAD_RECIPIENTS,
    NEEDS_SECOND_MAIL,
    NOT_A_DOCUMENT,
    UNKNOWN_ENTRY,
    NotAllowedError,
)
from einvoice.domain.routing import are_recipients
from einvoice.domain.schedule import Clock
from einvoice.domain.setup import Setup
from einvoice.domain.value import Value
from einvoice.services.dossier import may_be_resent
from einvoice.services.intake import Intake, Receipt


class Target(Value):
    """An entry as the operator saw it. Every action raises the epoch, so a double click acts once."""

    entry: str
    epoch: int

    @classmethod
    def of(cls, entry: Entry) -> "Target":
        return cls(entry=entry.id, epoch=entry.epoch)


@dataclass(frozen=True)
class Operations:
    entries: Entries
    controls: Controls
    parking: Parking
    archive: Archive
    queues: StageQueues
    intake: Intake
    telemetry: Telemetry
    clock: Clock

    def requeue(
        self, target: Target, by: Operator, recipients: tuple[str, ...] = (), *, second_mail: bool = False
    ) -> Entry:
        _check(recipients)

        def requeued(entry: Entry, now: datetime) -> Entry:
            if self._was_made_up_for(entry):
                if not second_mail:
                    raise NotAllowedError(NEEDS_SECOND_MAIL)
                entry = transitions.note(entry, now, Happening.SECOND_MAIL_ACCEPTED, by=by)
            return transitions.requeue(entry, now, by, recipients, second_mail=second_mail)

        return self._act(target, requeued)

    def requeue_in_bulk(self, target: Target, by: Operator) -> Entry:
        """One of many. It leaves out every document with which a mail may have left, a bounced one too."""
        return self._act(target, lambda entry, now: transitions.requeue(transitions.check_unsent(entry), now, by))

    def run_now(self, target: Target, by: Operator) -> Entry:
        entry = self._act(target, lambda entry, now: transitions.run_now(entry, now, by))
        self.queues.hint(entry)
        return entry

    def cancel(self, target: Target, by: Operator) -> Entry:
        return self._act(target, lambda entry, now: transitions.cancel(entry, now, by))

    def resolve(self, target: Target, by: Operator, *, sent: bool) -> Entry:
        return self._act(target, lambda entry, now: transitions.resolve(entry, now, by, sent=sent))

    def acknowledge(self, target: Target, by: Operator) -> Entry:
        return self._act(target, lambda entry, now: transitions.acknowledge(entry, now, by))

    def resend(self, entry_id: str, request_id: str, by: Operator, recipients: tuple[str, ...] = ()) -> Entry:
        _check(recipients)
        return self.entries.order_resend(
            document_id(entry_id), request_id, recipients, self._step(Happening.RECEIVED, by)
        )

    def set_paused(self, paused: bool, by: Operator) -> Control:
        return self.controls.set_paused(paused, self._step(Happening.PAUSED if paused else Happening.RESUMED, by))

    def push_setup(self, setup: Setup, by: Operator) -> Control:
        return self.controls.push(setup, self._step(Happening.SETUP_PUSHED, by))

    def replay(self, parked_id: str, by: Operator) -> Receipt:
        """A message that fares no better stays open."""
        receipt = self.intake.take(self.archive.get(self._open(parked_id).message), replay=True)
        still_open = receipt.outcome in (Outcome.CONFLICT, Outcome.UNREADABLE)
        self._record(parked_id, replace(self._step(Happening.REPLAYED, by), detail=receipt.outcome), still_open)
        return receipt

    def accept_as_correction(self, parked_id: str, by: Operator) -> Entry:
        parked = self._open(parked_id)
        if parked.key is None:
            raise NotAllowedError(NOT_A_DOCUMENT)
        entry = self.intake.accept_as_correction(parked.message, by)
        self._record(parked_id, self._step(Happening.ACCEPTED, by), still_open=False)
        return entry

    def acknowledge_parked(self, parked_id: str, by: Operator) -> Parked:
        return self._record(self._open(parked_id).id, self._step(Happening.ACKNOWLEDGED, by), still_open=False)

    def _act(self, target: Target, transition: Callable[[Entry, datetime], Entry]) -> Entry:
        entry = self.entries.change(
            target.entry, lambda entry: transition(transitions.check_seen(entry, target.epoch), self.clock())
        )
        self.telemetry.log(entry.history[-1].what, entry)
        return entry

    def _was_made_up_for(self, entry: Entry) -> bool:
        """A document stays Failed after its bounce, even if a resend has reached the customer."""
        is_lost = entry.reason is Reason.BOUNCED and not transitions.may_have_arrived(entry)
        return is_lost and not entry.is_resend and may_be_resent(self.entries.with_resends(entry.id))

    def _open(self, parked_id: str) -> Parked:
        parked = self.parking.get(parked_id)
        if parked is None or not parked.open:
            raise NotAllowedError(ALREADY_CLOSED if parked else UNKNOWN_ENTRY)
        return parked

    def _record(self, parked_id: str, step: Step, still_open: bool) -> Parked:
        return self.parking.change(
            parked_id, lambda old: replace(old, open=still_open, history=(*old.history, step)) if old.open else old
        )

    def _step(self, what: Happening, by: Operator) -> Step:
        return Step(at=self.clock(), what=what, by=by)


def _check(recipients: tuple[str, ...]) -> None:
    if recipients and not are_recipients(recipients):
        raise NotAllowedError(BAD_RECIPIENTS)
