"""When it was delivered, and how and when it is to be paid."""

from collections.abc import Iterator

from einvoice.domain.finding import Remedy
from einvoice.domain.terms import Stage
from einvoice.formats.business_central.posting import Posting
from einvoice.official.codes import code_list
from einvoice.rules.rule_set import Hit, RuleSet

rules = RuleSet[Posting](Stage.BUSINESS)


@rules.error(
    "BUS-PERIOD",
    Remedy.NEW_EVENT,
    "BT-74",
    en="{field} is {value}, before the period's start on {start}. Correct one of the two.",
    de="{field} ist {value} und liegt vor dem Beginn des Zeitraums am {start}. Bitte eines von beiden berichtigen.",
)
def period_runs_forward(posting: Posting) -> Iterator[Hit]:
    start, end = posting.extras.period_start, posting.extras.period_end
    if start and end and end < start:
        yield Hit(posting.extras.at("period_end"), end, start=start)


@rules.error(
    "BUS-SUPPLY-DATE",
    Remedy.NEW_EVENT,
    "BT-72",
    en="An intra-Community supply (K) needs a delivery date or a period. Supply {field}, or periodStart and periodEnd.",
    de="Eine innergemeinschaftliche Lieferung (K) braucht ein Lieferdatum oder einen Zeitraum. "
    "Bitte {field} angeben, oder periodStart und periodEnd.",
)
def intra_community_supply_is_dated(posting: Posting) -> Iterator[Hit]:
    if "K" in posting.categories and _is_undated(posting):
        yield Hit(posting.extras.at("delivery_date"))


@rules.warning(
    "BUS-DELIVERY-DATE",
    "BT-72",
    en="The invoice gives no delivery date and no period, one of which § 14 (4) UStG asks for. "
    "Supply {field}, or a shipmentDate on the lines.",
    de="Die Rechnung nennt weder Lieferdatum noch Leistungszeitraum; § 14 Abs. 4 UStG verlangt eines davon. "
    "Bitte {field} angeben oder shipmentDate in den Zeilen füllen.",
)
def supply_is_dated(posting: Posting) -> Iterator[Hit]:
    if "K" not in posting.categories and _is_undated(posting):
        yield Hit(posting.extras.at("delivery_date"))


def _is_undated(posting: Posting) -> bool:
    return (
        not (posting.delivery_date or posting.has_period)
        and bool(posting.billed)
        and posting.extras.sound("delivery_date", "period_start", "period_end")
        and all(billed.posted.sound("shipment_date") for billed in posting.billed)
    )


@rules.error(
    "BUS-IBAN",
    Remedy.REQUEUE,
    "BT-84",
    en="The invoice is to be paid by transfer, but there is no account to pay to. Set {field}.",
    de="Die Rechnung soll überwiesen werden, es ist aber kein Konto hinterlegt. Bitte {field} eintragen.",
)
def invoice_can_be_paid(posting: Posting) -> Iterator[Hit]:
    if not (posting.type.is_credit_memo or posting.mandate or posting.company.iban):
        yield Hit(f"{posting.company_key}.iban")


@rules.warning(
    "BUS-DEBIT-CURRENCY",
    "BT-81",
    en="{field} is {value}, but a SEPA direct debit is in euros. Check {partner}.direct_debit.",
    de="{field} ist {value}, eine SEPA-Lastschrift lautet aber auf Euro. Bitte {partner}.direct_debit prüfen.",
)
def direct_debit_is_in_euros(posting: Posting) -> Iterator[Hit]:
    debited = posting.mandate and not posting.type.is_credit_memo
    if debited and posting.currency != "EUR" and posting.currency in code_list("currency"):
        yield Hit(posting.header.at("currency_code"), posting.currency, partner=posting.partner_key)


@rules.warning(
    "BUS-NO-DUE-DATE",
    "BT-9",
    en="{field} is blank and paymentTerms has no displayName, so the invoice does not say when to pay.",
    de="{field} ist leer und paymentTerms hat keinen displayName; die Rechnung sagt daher nicht, wann zu zahlen ist.",
)
def invoice_says_when_to_pay(posting: Posting) -> Iterator[Hit]:
    if not (posting.type.is_credit_memo or posting.header.due_date or posting.document.terms.display_name):
        yield Hit(posting.header.at("due_date"))


@rules.warning(
    "BUS-DUE-DATE",
    "BT-9",
    en="{field} is {value}, before the invoice's own date {issued}. Check the payment terms in the ERP.",
    de="{field} ist {value} und liegt vor dem Belegdatum {issued}. Bitte die Zahlungsbedingung im ERP prüfen.",
)
def is_not_due_before_it_is_issued(posting: Posting) -> Iterator[Hit]:
    due, issued = posting.header.due_date, posting.header.invoice_date
    if due and issued and due < issued:
        yield Hit(posting.header.at("due_date"), due, issued=issued)


@rules.warning(
    "BUS-CASH-DISCOUNT",
    "BT-20",
    en="{field} is “{value}”, which gives no cash discount that can be stated. The invoice has only the terms' name. "
    "Use a formula such as 8D, 2W or CM+10D, and a percentage below 100.",
    de="{field} ist „{value}“; daraus ergibt sich kein Skonto, das sich ausweisen lässt. Die Rechnung nennt nur den "
    "Namen der Zahlungsbedingung. Bitte eine Formel wie 8T, 2W oder LM+10T und einen Satz unter 100 % verwenden.",
)
def cash_discount_is_understood(posting: Posting) -> Iterator[Hit]:
    terms = posting.document.terms
    if terms.discount_percent and not posting.type.is_credit_memo and posting.header.invoice_date:
        if not posting.offers_cash_discount:
            yield Hit(terms.at("discount_percent"), terms.discount_percent)
        elif posting.cash_discount_days is None:
            yield Hit(terms.at("discount_date_calculation"), terms.discount_date_calculation)
