"""Stage 7: release, then intent, call, result."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from einvoice.adapters.archive import Archive
from einvoice.adapters.controls import Controls
from einvoice.domain import routing, transitions
from einvoice.domain.entry import Entry, Mail, Reason
from einvoice.domain.failure import FailureError, Kind
from einvoice.domain.schedule import Calendar, Clock
from einvoice.domain.setup import Company, Services
from einvoice.domain.terms import DeliveryMode, Format, Stage
from einvoice.formats.mail import Accepted, Mailer, compose
from einvoice.rules.pipeline import NO_RECIPIENT
from einvoice.services.findings import FindingsStore
from einvoice.services.runner import Fact, Job, Transition
from einvoice.services.stages.conclusion import concluded


@dataclass(frozen=True)
class Sending:
    archive: Archive
    controls: Controls
    findings: FindingsStore
    mailer: Callable[[Services], Mailer]
    redirect_to: str | None
    calendar: Calendar
    clock: Clock
    new_token: Callable[[], str]

    def release_and_send(self, job: Job) -> Transition | Fact:
        entry, control = self.findings.without(job.entry, Stage.SEND), self.controls.current()
        setup = self.controls.setup(control.setup)
        company = setup.companies.get(entry.key.company)
        if company is None:
            raise FailureError(Kind.PERMANENT, "The setup no longer has this document's company.")
        mode = routing.delivery_mode(company, entry.key.type, entry.addressee, entry.delivery, entry.issue_date)
        is_mailed = entry.is_resend or mode is DeliveryMode.SEND
        recipients = routing.recipients(company, entry.key.type, entry.addressee)
        if is_mailed and not routing.are_recipients(recipients):
            return self._no_recipient(entry, recipients)

        if entry.released_at is None:
            until = self.calendar.retention_end(self.clock(), entry.issue_date)
            for file in entry.files.by_name().values():
                self.archive.retain(file, until)

        def released(then: Transition) -> Transition:
            updates = {"findings": entry.findings, "max_attempts": setup.pipeline.max_attempts}
            return lambda latest, now: then(transitions.release(replace(latest, **updates), now), now)

        if not is_mailed:
            return released(transitions.keep_unsent)
        if control.paused:
            return released(transitions.pause)

        redirected = (self.redirect_to,) if self.redirect_to else ()
        mail = Mail(tag=self.new_token(), recipients=redirected or recipients, redirected=bool(redirected))
        envelope = compose(entry, company, mail, self._attachments(entry, company), self.clock())
        mailer = self.mailer(setup.services)

        job.commit(released(lambda latest, now: transitions.intend(latest, now, mail)))
        # If the intent's answer came after the lease's end, an operator may have ordered another mail by now.
        job.check_lease()
        try:
            accepted = mailer.send(envelope)
        except FailureError:
            raise
        except Exception as error:
            raise FailureError(Kind.UNKNOWN_DELIVERY, f"The send ended in {type(error).__name__}.") from error
        return Fact(lambda latest, now: _left(latest, now, mail, accepted))

    def _attachments(self, entry: Entry, company: Company) -> dict[str, bytes]:
        names = ["xml", "pdf"] if company.partner(entry.key.type, entry.addressee.number).pdf_copy else ["xml"]
        if entry.summary and entry.summary.format is Format.ZUGFERD:
            names = ["pdf"]
        return {name: self.archive.get(entry.files.need(name)) for name in names}

    def _no_recipient(self, entry: Entry, recipients: tuple[str, ...]) -> Transition:
        table = "vendors" if entry.key.type.is_purchase else "customers"
        number = entry.addressee.number
        key = f"companies.{entry.key.company}.{table}.{number}.email" if number else "extras.recipient"
        finding = NO_RECIPIENT.finding(key, "; ".join(recipients))
        return concluded(Reason.FINDINGS, findings=self.findings.extended(entry, [finding]))


def _left(entry: Entry, now: datetime, mail: Mail, accepted: Accepted) -> Entry:
    entry = transitions.accepted(entry, now, mail.tag, accepted.message_id)
    if accepted.refused:
        return transitions.bounced(entry, now, mail.tag, accepted.refused, "The mail server refused the address.")
    return entry
