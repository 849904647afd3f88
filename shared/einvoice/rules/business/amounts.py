"""The lines, and whether they add up."""

from collections.abc import Iterator
from decimal import Decimal

from einvoice.domain.finding import Remedy
from einvoice.domain.terms import Stage
from einvoice.formats.business_central.posting import Posting
from einvoice.formats.business_central.prices import cents, rounding_step
from einvoice.formats.kinds import ZERO
from einvoice.rules.rule_set import Hit, RuleSet

LARGEST_ROUNDING = Decimal(1)

rules = RuleSet[Posting](Stage.BUSINESS)


@rules.error(
    "BUS-TOTALS",
    Remedy.CORRECTION,
    "BG-22",
    en="{field} is {value}, but the lines add up to {sum}. Send the document whole, with all its lines as posted.",
    de="{field} ist {value}, die Zeilen ergeben aber {sum}. Bitte den Beleg vollständig übergeben, "
    "mit allen Zeilen wie gebucht.",
)
def lines_add_up_to_the_header(posting: Posting) -> Iterator[Hit]:
    header, lines = posting.header, posting.document.lines
    if not lines or not all(line.sound("net_amount", "net_tax_amount") for line in lines if line.faults):
        return
    net = sum([line.net_amount for line in lines], ZERO)
    tax = sum([line.net_tax_amount for line in lines], ZERO)
    sums = {"total_amount_excluding_tax": net, "total_tax_amount": tax, "total_amount_including_tax": net + tax}
    for name, total in sums.items():
        if getattr(header, name) != total:
            yield Hit(header.at(name), getattr(header, name), sum=total)


@rules.error(
    "BUS-LINE-SUM",
    Remedy.CORRECTION,
    "BT-131",
    en="{field} is {value}, but {parts} is {sum}. Send the line's amounts as posted.",
    de="{field} ist {value}, {parts} ergibt aber {sum}. Bitte die Beträge der Zeile wie gebucht übergeben.",
)
def each_line_agrees_with_itself(posting: Posting) -> Iterator[Hit]:
    """The allocation proves nothing with gross prices, where the ERP derives it, or if the sender leaves it out."""
    header = posting.header
    is_left_out = header.discount_amount and not any(
        line.invoice_discount_allocation for line in posting.document.lines
    )
    is_telling = not (is_left_out or header.prices_include_tax) and header.sound("prices_include_tax")
    for position, billed in enumerate(posting.billed, 1):
        line = billed.posted
        gross = line.net_amount + line.net_tax_amount
        if line.net_amount_including_tax not in (ZERO, gross) and line.sound("net_amount", "net_tax_amount"):
            field, parts = line.at("net_amount_including_tax"), "netAmount + netTaxAmount"
            yield Hit(field, line.net_amount_including_tax, line=str(position), parts=parts, sum=gross)
        net = line.amount_excluding_tax - line.invoice_discount_allocation
        if line.net_amount != net and is_telling and line.sound("amount_excluding_tax", "invoice_discount_allocation"):
            parts = "amountExcludingTax − invoiceDiscountAllocation"
            yield Hit(line.at("net_amount"), line.net_amount, line=str(position), parts=parts, sum=net)


@rules.warning(
    "BUS-INVOICE-DISCOUNT",
    "BT-92",
    en="{field} is {value}, but the lines bear an invoice discount of {sum}. The invoice follows the lines.",
    de="{field} ist {value}, auf die Zeilen ist aber ein Rechnungsrabatt von {sum} verteilt. "
    "Die Rechnung folgt den Zeilen.",
)
def discount_is_the_one_allocated(posting: Posting) -> Iterator[Hit]:
    header, lines = posting.header, [billed.posted for billed in posting.billed]
    if header.faults or any(line.faults for line in lines):
        return
    allocated = ZERO
    for line in lines:
        if share := line.amount_excluding_tax - line.net_amount:
            allocated += share * (100 + line.tax_percent) / 100 if header.prices_include_tax else share
    if abs(allocated - header.discount_amount) > 2 * rounding_step(posting.currency) * len(lines):
        yield Hit(header.at("discount_amount"), header.discount_amount, sum=f"{allocated:.2f}")


@rules.error(
    "BUS-NOTHING-BILLED",
    Remedy.CORRECTION,
    "BG-25",
    en="{field} holds only comments or rounding, and an invoice needs at least one line that bills something.",
    de="{field} enthält nur Bemerkungen oder Rundung; eine Rechnung braucht mindestens eine abgerechnete Zeile.",
)
def bills_something(posting: Posting) -> Iterator[Hit]:
    lines = posting.document.lines
    if lines and not posting.billed and not any(line.faults for line in lines):
        yield Hit(posting.document.lines_path)


@rules.error(
    "BUS-ITEM-NAME",
    Remedy.CORRECTION,
    "BT-153",
    en="{field} is blank, and the line has no number either. Say what is billed.",
    de="{field} ist leer, und die Zeile hat auch keine Nummer. Bitte angeben, was abgerechnet wird.",
)
def lines_say_what_they_bill(posting: Posting) -> Iterator[Hit]:
    for position, billed in enumerate(posting.billed, 1):
        if not billed.posted.item_name:
            yield Hit(billed.posted.at("description"), line=str(position))


@rules.error(
    "BUS-UNIT",
    Remedy.REQUEUE,
    "BT-130",
    en="{field} is “{value}”, a unit that is not known. Map it to its UN/ECE code under [{key}.units].",
    de="{field} ist „{value}“, und diese Einheit ist nicht bekannt. Bitte unter [{key}.units] ihrem UN/ECE-Code "
    "zuordnen.",
)
def units_are_known(posting: Posting) -> Iterator[Hit]:
    for position, billed in enumerate(posting.billed, 1):
        if billed.unit is None:
            line = billed.posted
            yield Hit(
                line.at("unit_of_measure_code"), line.unit_of_measure_code, line=str(position), key=posting.company_key
            )


@rules.warning(
    "BUS-ROUNDING",
    "BT-114",
    en="{field} is {value}, which is a lot for a rounding, and stands outside the VAT breakdown. "
    "Check {key}.rounding_account.",
    de="{field} ist {value}. Das ist viel für eine Rundung und steht außerhalb der Steueraufschlüsselung. "
    "Bitte {key}.rounding_account prüfen.",
)
def rounding_is_small(posting: Posting) -> Iterator[Hit]:
    for line in posting.rounding:
        if abs(line.net_amount) > LARGEST_ROUNDING:
            yield Hit(line.at("net_amount"), line.net_amount, key=posting.company_key)


@rules.warning(
    "BUS-PREPAID",
    "BT-113",
    en="{field} is {value}, which is not between 0 and the total of {total}. Check the payment in advance.",
    de="{field} ist {value} und liegt nicht zwischen 0 und dem Gesamtbetrag {total}. Bitte die Anzahlung prüfen.",
)
def prepayment_is_part_of_the_total(posting: Posting) -> Iterator[Hit]:
    prepaid, total = posting.extras.prepaid_amount, posting.header.total_amount_including_tax
    if (
        prepaid
        and not min(total, ZERO) <= prepaid <= max(total, ZERO)
        and posting.header.sound("total_amount_including_tax")
    ):
        yield Hit(posting.extras.at("prepaid_amount"), prepaid, total=cents(total))
