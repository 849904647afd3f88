"""An event's envelope: all that intake needs to know, before the document is looked into."""

from datetime import date
from enum import StrEnum
from typing import Any

from einvoice.domain.terms import DeliveryMode, DocumentType
from einvoice.domain.value import Value


class EventType(StrEnum):
    POSTED = "posted"
    CORRECTED = "corrected"
    RESEND = "resend"


class DocumentKey(Value):
    company: str
    type: DocumentType
    number: str


class Addressee(Value):
    """Whom a document is for, as far as its event says. The addresses are as sent, and not yet checked."""

    number: str | None = None  # of the bill-to customer, or the pay-to vendor
    name: str | None = None
    ordered: tuple[str, ...] = ()  # `extras.recipient`, or a resend's `recipient`: wins over the setup
    fallback: tuple[str, ...] = ()  # `customer.email`, else `document.email` where it counts, else BT-49


class Digests(Value):
    """Hashes of an event's parts, blind to spelling, order of keys, and technical or unknown fields."""

    document: str  # `document` or `xml`
    extras: str  # without `recipient`
    recipient: str
    master_data: str  # `customer` and `paymentTerms`

    @property
    def content(self) -> tuple[str, str, str]:
        """What must not differ under one number."""
        return self.document, self.extras, self.recipient


class Event(Value):
    id: str
    type: EventType
    key: DocumentKey
    revision: int = 1
    delivery: DeliveryMode = DeliveryMode.SEND
    request_id: str | None = None  # of a resend
    addressee: Addressee = Addressee()
    issue_date: date | None = None  # where it can be read
    body: dict[str, Any]  # the whole message, with its numbers as Decimal or int
