"""Whether a document is mailed, and to whom. Stages 1 and 2 ask, and stage 7 asks again under the setup of its day."""

import re
from datetime import date

from einvoice.domain.event import Addressee, Event
from einvoice.domain.setup import Company, DocumentSetup, Setup
from einvoice.domain.terms import DeliveryMode, DocumentType

# RFC 5322's dot-atom before the @. SES takes no other characters there, and an IDN as Punycode only.
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[^\W_](?:(?:[^\W_]|-){0,61}[^\W_])?"
_ADDRESS = re.compile(rf"(?!.*=\?){_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})+")
_LONGEST_ADDRESS = 254

MOST_RECIPIENTS = 40  # SES takes 50 for a mail, and the company's `bcc` needs room


def split_addresses(text: str) -> tuple[str, ...]:
    """Business Central separates several addresses by a semicolon."""
    return tuple(dict.fromkeys(filter(None, (part.strip() for part in text.split(";")))))


def is_address(text: str) -> bool:
    return len(text) <= _LONGEST_ADDRESS and _ADDRESS.fullmatch(text) is not None


def are_recipients(addresses: tuple[str, ...]) -> bool:
    return 0 < len(addresses) <= MOST_RECIPIENTS and all(map(is_address, addresses))


def recipients(company: Company, document_type: DocumentType, addressee: Addressee) -> tuple[str, ...]:
    return addressee.ordered or company.partner(document_type, addressee.number).email or addressee.fallback


def delivery_mode(
    company: Company, document_type: DocumentType, addressee: Addressee, ordered: DeliveryMode, issued: date | None
) -> DeliveryMode:
    """Of all that event and setup say, the one that does least."""
    backfill = company.send_from is not None and issued is not None and issued < company.send_from
    return min(
        ordered,
        company.documents.get(document_type, DocumentSetup()).delivery,
        company.partner(document_type, addressee.number).delivery,
        DeliveryMode.ATTACH if backfill else DeliveryMode.SEND,
        key=list(DeliveryMode).index,
    )


def is_skipped(setup: Setup, event: Event) -> bool:
    company = setup.companies.get(event.key.company)
    mode = company and delivery_mode(company, event.key.type, event.addressee, event.delivery, event.issue_date)
    return mode is DeliveryMode.NONE
