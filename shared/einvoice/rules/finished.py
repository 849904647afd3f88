"""Stage 2 for a finished invoice in an `xml` event: whether it fits the event that brought it. All only warn."""

from collections.abc import Iterator

from einvoice.domain.invoice import Invoice, Party
from einvoice.domain.terms import Stage
from einvoice.domain.value import Value
from einvoice.formats import identifiers
from einvoice.formats.extras import EXTRAS
from einvoice.formats.kinds import is_blank
from einvoice.rules.rule_set import Hit, RuleSet
from einvoice.rules.source import Arrival


class Submission(Value):
    arrival: Arrival
    invoice: Invoice

    @property
    def issuer(self) -> Party:
        return self.invoice.buyer if self.arrival.event.key.type.is_purchase else self.invoice.seller

    @property
    def is_the_companys(self) -> bool:
        """By tax identifier where both sides have one, since names are spelled in many ways."""
        party, company = self.issuer, self.arrival.company
        pairs = ((party.vat_id, company.vat_id), (party.tax_number, company.tax_number))
        theirs, ours = next((pair for pair in pairs if all(pair)), (party.name, company.name))
        return _letters(theirs) == _letters(ours)


def _letters(text: str | None) -> str:
    return "".join(filter(str.isalnum, text or "")).casefold()


rules = RuleSet[Submission](Stage.BUSINESS)


@rules.warning(
    "BUS-XML-COMPANY",
    en="The invoice names “{value}” where {name} should stand. Check the event's company.",
    de="Die Rechnung nennt „{value}“, wo {name} stehen sollte. Bitte company im Ereignis prüfen.",
)
def is_the_companys_invoice(submission: Submission) -> Iterator[Hit]:
    if not submission.is_the_companys:
        named = ", ".join(filter(None, (submission.issuer.name, submission.issuer.vat_id)))
        yield Hit("company", named, name=submission.arrival.company.name)


@rules.warning(
    "BUS-XML-TYPE",
    "BT-3",
    en="{field} is {value}, but the invoice has the type code {code}. It is filed under {value}.",
    de="{field} ist {value}, die Rechnung hat aber den Typcode {code}. Sie wird unter {value} abgelegt.",
)
def is_of_the_events_type(submission: Submission) -> Iterator[Hit]:
    filed = submission.arrival.event.key.type
    if filed.is_credit_memo != submission.invoice.is_credit_note:
        yield Hit("documentType", filed, code=submission.invoice.type_code)


@rules.warning(
    "BUS-XML-UNUSED",
    en="{field} has no effect on a finished invoice. Put its content into the XML.",
    de="{field} bleibt bei einer fertigen Rechnung ohne Wirkung. Bitte den Inhalt in das XML aufnehmen.",
)
def nothing_is_sent_in_vain(submission: Submission) -> Iterator[Hit]:
    body = submission.arrival.event.body
    extras = body["extras"] if isinstance(body.get("extras"), dict) else {}
    for key, value in extras.items():
        if key in EXTRAS.keys and key not in ("recipient", "format") and value and not is_blank(value):
            yield Hit(f"extras.{key}")
    yield from (Hit(key) for key in ("customer", "paymentTerms") if body.get(key))


@rules.warning(
    "BUS-XML-IBAN",
    "BT-84",
    en="The account “{value}” for a SEPA transfer is no IBAN with the right check digits. Check {field}.",
    de="Das Konto „{value}“ für die SEPA-Überweisung ist keine IBAN mit richtiger Prüfziffer. Bitte {field} prüfen.",
)
def transfer_goes_to_an_iban(submission: Submission) -> Iterator[Hit]:
    payment = submission.invoice.payment
    for account in payment.accounts if payment and payment.means == "58" else ():
        if account.identifier and not identifiers.iban(account.identifier):
            yield Hit("xml (BT-84)", account.identifier)
