"""An event's envelope, and the digests by which a repeat is told from a conflict.

Only an event that cannot be filed under a document is unreadable. All other faults wait for stage 1.
"""

import json
import re
from collections.abc import Iterator
from datetime import date
from hashlib import sha256
from typing import Annotated, Any

from msgspec.structs import replace

from einvoice.domain.event import Addressee, Digests, DocumentKey, Event, EventType
from einvoice.domain.finding import Finding, Remedy, Rule, Severity, Text, UnreadableError
from einvoice.domain.routing import MOST_RECIPIENTS, are_recipients, split_addresses
from einvoice.domain.terms import DeliveryMode, DocumentType, Stage
from einvoice.formats.business_central import documents
from einvoice.formats.extras import ATTACHED_FILE, EXTRAS, read_attachments, read_extras
from einvoice.formats.json_input import read_message
from einvoice.formats.kinds import ADDRESSES, NAME, WHOLE, MisfitError, choice, is_blank
from einvoice.formats.shapes import MISSING, WHOLE_RECORD, Mark, Record, Shape

__all__ = ["digests", "read_event", "read_message", "xml_bytes"]

HIGHEST_REVISION = 1_000_000

REVISION = Rule(
    id="EVT-REVISION",
    stage=Stage.SOURCE,
    severity=Severity.ERROR,
    remedy=Remedy.NONE,
    en="revision is {value}. A `posted` event is revision 1, and a `corrected` one needs a number from 2 to {limit}.",
    de="revision ist {value}. Ein Ereignis „posted“ ist Revision 1, „corrected“ braucht eine Zahl von 2 bis {limit}.",
)
CONTENT = Rule(
    id="EVT-CONTENT",
    stage=Stage.SOURCE,
    severity=Severity.ERROR,
    remedy=Remedy.NONE,
    en="A `posted` or `corrected` event holds either `document` or `xml`, and a `resend` neither. "
    "This one has {found}.",
    de="Ein Ereignis „posted“ oder „corrected“ enthält entweder document oder xml, „resend“ keines von beiden. "
    "Dieses enthält {found}.",
)
XML_TEXT = Rule(
    id="EVT-XML",
    stage=Stage.SOURCE,
    severity=Severity.ERROR,
    remedy=Remedy.NONE,
    en="xml must be the invoice as one string of whole Unicode characters, with an invoice number (BT-1).",
    de="xml muss die Rechnung als eine Zeichenkette aus ganzen Unicode-Zeichen sein, mit Rechnungsnummer (BT-1).",
)
RESEND_RECIPIENT = Rule(
    id="EVT-RECIPIENT",
    stage=Stage.SOURCE,
    severity=Severity.ERROR,
    remedy=Remedy.NONE,
    en="recipient is “{value}”. Name up to {limit} e-mail addresses, separated by “;”.",
    de="recipient ist „{value}“. Bitte bis zu {limit} E-Mail-Adressen angeben, mit „;“ getrennt.",
)

_DECLARED_ENCODING = re.compile(r"""\A(\ufeff?<\?xml\s[^>]*?encoding\s*=\s*["'])(?!(?i:utf-8)["'])[^"'>]*""")
_INDENTATION = re.compile(r"\A[ \t\r\n]++(?=<\?xml\s)")
_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf)?(<\?xml\s[^>]*>)?")


class Envelope(Record):
    event_id: Annotated[str, NAME, Mark.REQUIRED] = ""
    event_type: Annotated[EventType, choice(EventType), Mark.REQUIRED] = EventType.POSTED
    company: Annotated[str, NAME, Mark.REQUIRED] = ""
    document_type: Annotated[DocumentType, choice(DocumentType), Mark.REQUIRED] = DocumentType.SALES_INVOICE
    revision: Annotated[int | None, WHOLE] = None
    delivery: Annotated[DeliveryMode, choice([DeliveryMode.SEND, DeliveryMode.ATTACH])] = DeliveryMode.SEND


class ResendOrder(Record):
    number: Annotated[str, NAME, Mark.REQUIRED] = ""
    request_id: Annotated[str, NAME, Mark.REQUIRED] = ""
    recipient: Annotated[tuple[str, ...], ADDRESSES] = ()


ENVELOPE = Shape(Envelope, Remedy.NONE)
RESEND_ORDER = Shape(ResendOrder, Remedy.NONE)
EVENT_KEYS = (*ENVELOPE.keys, *RESEND_ORDER.keys, "document", "xml", "customer", "paymentTerms", "extras")


def read_event(message: dict[str, Any]) -> Event:
    envelope = ENVELOPE.read(message, "")
    _refuse(*envelope.faults.values(), *_contradictions(envelope, message))
    request_id = issue_date = None
    if envelope.event_type is EventType.RESEND:
        order = _resend_order(message)
        number, request_id, addressee = order.number, order.request_id, Addressee(ordered=order.recipient)
    elif is_blank(message.get("xml")):
        number, issue_date, addressee = _posted_heading(message, envelope.document_type)
    else:
        number, issue_date, addressee = _xml_heading(message)
    return Event(
        id=envelope.event_id,
        type=envelope.event_type,
        key=DocumentKey(company=envelope.company, type=envelope.document_type, number=number),
        revision=envelope.revision or 1,
        delivery=envelope.delivery,
        request_id=request_id,
        addressee=addressee,
        issue_date=issue_date,
        body=message,
    )


def xml_bytes(message: dict[str, Any]) -> bytes | None:
    """An `xml` event's invoice in UTF-8. Only its declaration is touched, which must come first and say so."""
    xml = message.get("xml")
    if xml is None or is_blank(xml):
        return None
    return _DECLARED_ENCODING.sub(r"\1UTF-8", _INDENTATION.sub("", xml, count=1), count=1).encode()


def digests(event: Event) -> Digests:
    """These are stored for good: whatever changes a digest turns every later repeat into a conflict."""
    message = event.body
    if xml := xml_bytes(message):
        content = _DECLARATION.sub(b"", xml, count=1).replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip()
        document = sha256(content).hexdigest()
    else:
        shape = documents.shape_of(event.key.type)
        header = shape.header.canonical(shape.read_header(message))
        document = _digest(header, *map(shape.line.canonical, shape.read_lines(message)))
    extras = EXTRAS.canonical(read_extras(message))
    recipient: dict[str, str] = {key: extras.pop(key) for key in ("recipient", "?extras.recipient") if key in extras}
    return Digests(
        document=document,
        extras=_digest(extras, *map(ATTACHED_FILE.canonical, read_attachments(message))),
        recipient=_digest(recipient),
        master_data=_digest(
            documents.CUSTOMER.canonical(documents.read_customer(message)),
            documents.PAYMENT_TERMS.canonical(documents.read_payment_terms(message)),
        ),
    )


def _digest(*forms: dict[str, str]) -> str:
    return sha256(json.dumps(forms, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _contradictions(envelope: Envelope, message: dict[str, Any]) -> Iterator[Finding]:
    if not envelope.sound("event_type"):
        return
    content = [key for key in ("document", "xml") if not is_blank(message.get(key))]
    if len(content) != (0 if envelope.event_type is EventType.RESEND else 1):
        found = Text(en=" and ".join(content) or "neither", de=" und ".join(content) or "keines")
        yield CONTENT.finding(content[-1] if content else "document", found=found)
    revision = envelope.revision
    if envelope.event_type is EventType.CORRECTED and revision is None and envelope.sound("revision"):
        yield MISSING.finding("revision")
    allowed = {EventType.POSTED: range(1, 2), EventType.CORRECTED: range(2, HIGHEST_REVISION + 1)}
    if revision is not None and revision not in allowed.get(envelope.event_type, range(1, HIGHEST_REVISION + 1)):
        yield REVISION.finding("revision", revision, limit=HIGHEST_REVISION)


def _resend_order(message: dict[str, Any]) -> ResendOrder:
    order = RESEND_ORDER.read(message, "")
    faults = list(order.faults.values())
    if order.recipient and not are_recipients(order.recipient):
        faults.append(RESEND_RECIPIENT.finding("recipient", "; ".join(order.recipient), limit=MOST_RECIPIENTS))
    _refuse(*faults)
    return order


def _posted_heading(message: dict[str, Any], document_type: DocumentType) -> tuple[str, date | None, Addressee]:
    header = documents.shape_of(document_type).read_header(message)
    _refuse(*(header.faults[name] for name in (WHOLE_RECORD, "number") if name in header.faults))
    card = documents.read_customer(message)
    on_card = card.email if card.describes(header) and not document_type.is_purchase else ()
    addressee = Addressee(
        number=header.partner_number,
        name=header.partner_name,
        ordered=read_extras(message).recipient,
        fallback=on_card or (header.email if header.has_one_partner else ()),
    )
    return header.number, header.invoice_date, addressee


def _xml_heading(message: dict[str, Any]) -> tuple[str, date | None, Addressee]:
    from einvoice.formats.xml_input import heading, parse_xml, syntax_of, unsupported_specification

    try:
        xml = xml_bytes(message) if isinstance(message["xml"], str) else None
    except UnicodeEncodeError:
        xml = None
    if not xml:
        raise UnreadableError(XML_TEXT.finding("xml"))
    root = parse_xml(xml)
    if syntax_of(root) is None:
        _refuse(*filter(None, [unsupported_specification(root)]))
    head = heading(root)
    if not head.number:
        raise UnreadableError(XML_TEXT.finding("xml"))
    try:
        number = NAME.read(head.number)
    except MisfitError as misfit:
        raise UnreadableError(misfit.rule.finding("xml (BT-1)", head.number, **misfit.details)) from None
    addressee = Addressee(
        name=head.buyer_name, ordered=read_extras(message).recipient, fallback=split_addresses(head.buyer_email or "")
    )
    return number, head.issue_date, addressee


def _refuse(*findings: Finding) -> None:
    if findings:
        raise UnreadableError(*(replace(finding, remedy=Remedy.NONE) for finding in findings))
