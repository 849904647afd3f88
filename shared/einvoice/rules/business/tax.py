"""VAT: each line's category, the posted amounts, and what a category requires of the document."""

from collections.abc import Iterator
from decimal import Decimal

from einvoice.domain.finding import Remedy
from einvoice.domain.terms import Stage
from einvoice.formats import identifiers
from einvoice.formats.business_central.documents import PostedLine
from einvoice.formats.business_central.posting import Posting
from einvoice.formats.business_central.prices import cents
from einvoice.official.codes import code_list
from einvoice.rules.rule_set import Hit, RuleSet
from einvoice.rules.vat_tolerance import BY_HAND, KOSIT_LIMIT, rounding_allowance

_HALF = Decimal("0.5")

rules = RuleSet[Posting](Stage.BUSINESS)


@rules.error(
    "BUS-VAT-CATEGORY",
    Remedy.REQUEUE,
    "BT-151",
    en="{field} is “{value}” at 0 %, which does not say why no VAT is due. Give this code a category other than S "
    "under [{key}.vat], or for this partner alone under [{partner}.vat].",
    de="{field} ist „{value}“ mit 0 %; das sagt nicht, warum keine Steuer anfällt. Bitte dem Code unter [{key}.vat] "
    "oder nur für diesen Partner unter [{partner}.vat] eine andere Kategorie als S geben.",
)
def zero_rates_are_explained(posting: Posting) -> Iterator[Hit]:
    for position, billed in enumerate(posting.billed, 1):
        line = billed.posted
        if billed.treatment is None and not line.tax_percent and line.sound("tax_percent"):
            keys = {"key": posting.company_key, "partner": posting.partner_key}
            yield Hit(line.at("tax_code"), line.tax_code or "", line=str(position), **keys)


@rules.error(
    "BUS-VAT-RATE",
    Remedy.CORRECTION,
    "BT-152",
    en="{field} is {value}, which is no rate that an e-invoice can state for this line. Correct the VAT posting setup.",
    de="{field} ist {value}; diesen Satz kann eine E-Rechnung für die Zeile nicht ausweisen. "
    "Bitte die MwSt.-Buchungsmatrix berichtigen.",
)
def rates_can_be_stated(posting: Posting) -> Iterator[Hit]:
    """BR-CO-17 takes a rate below 0.5 % for none. In CII, BR-AF-05 refuses IGIC at 0 %."""
    for position, billed in enumerate(posting.billed, 1):
        rate, treatment = billed.posted.tax_percent, billed.treatment
        untaxed_igic = not rate and treatment and treatment.category == "L" and not posting.format.is_ubl
        if untaxed_igic or (rate and not _HALF <= rate <= 100):
            yield Hit(billed.posted.at("tax_percent"), rate, line=str(position))


@rules.error(
    "BUS-VAT-AMOUNT",
    Remedy.CORRECTION,
    "BT-117",
    en="The lines at {rate} % bear {posted} of VAT, but {rate} % of {base} is {computed}. That is more than rounding; "
    "{field} is furthest off, with {value}. Correct the VAT in the ERP.",
    de="Die Zeilen zu {rate} % tragen {posted} Steuer, {rate} % von {base} sind aber {computed}. Das ist mehr als "
    "Rundung; am stärksten weicht {field} mit {value} ab. Bitte die Steuer im ERP berichtigen.",
)
def vat_fits_its_rate(posting: Posting) -> Iterator[Hit]:
    if not all(
        line.sound("tax_percent", "net_amount", "net_tax_amount") for line in posting.document.lines if line.faults
    ):
        return
    for group in posting.vat_groups:
        if group.rate > 100:
            continue
        computed = cents(group.base * group.rate / 100)
        off = abs(group.amount - computed)
        allowed = rounding_allowance(len(group.lines), group.amount, posting.currency) + BY_HAND if group.rate else 0
        if off > allowed or off >= KOSIT_LIMIT:
            line = max(group.lines, key=_vat_error)
            field, value = line.at("net_tax_amount"), line.net_tax_amount
            yield Hit(field, value, rate=group.rate, base=group.base, posted=group.amount, computed=computed)


def _vat_error(line: PostedLine) -> Decimal:
    return abs(line.net_tax_amount - line.net_amount * line.tax_percent / 100)


@rules.error(
    "BUS-VAT-OUT-OF-SCOPE",
    Remedy.CORRECTION,
    "BT-151",
    en="{field} is “{value}”, which is not subject to VAT (O). EN 16931 allows that only on an invoice with no other "
    "category, and this one has {others}. Bill the line separately, or give its code another category in the setup.",
    de="{field} ist „{value}“ und damit nicht steuerbar (O). EN 16931 erlaubt das nur auf Rechnungen ohne andere "
    "Kategorie, diese hat aber {others}. Bitte die Zeile getrennt abrechnen oder ihren Code im Setup anders einordnen.",
)
def out_of_scope_stands_alone(posting: Posting) -> Iterator[Hit]:
    for group in posting.vat_groups:
        if group.category == "O" and len(posting.categories) > 1:
            line = group.lines[0]
            yield Hit(line.at("tax_code"), line.tax_code or "", others=", ".join(sorted(posting.categories - {"O"})))


@rules.error(
    "BUS-VAT-ID",
    Remedy.REQUEUE,
    en="VAT category {category} needs the VAT ID of {name}, and no valid one is known. Set {key}.",
    de="Die Steuerkategorie {category} verlangt die USt-IdNr. von {name}, und es ist keine gültige bekannt. "
    "Bitte {key} eintragen.",
)
def parties_have_the_vat_ids_that_a_category_needs(posting: Posting) -> Iterator[Hit]:
    """BR-IC-02 and BR-G-02 for the seller; BR-IC-02 and BR-AE-02 for the buyer."""
    of_seller, of_buyer = posting.categories & {"K", "G"}, posting.categories & {"K", "AE"}
    of_company, of_partner = (of_buyer, of_seller) if posting.type.is_purchase else (of_seller, of_buyer)
    if of_company and not posting.company.vat_id:
        key = f"{posting.company_key}.vat_id"
        yield Hit(key, category=min(of_company), name=posting.company.name, key=key)
    if of_partner and not posting.partner_vat_id and not posting.lacks_agreement:
        key = f"{posting.partner_key}.vat_id"
        field = key if posting.type.is_purchase else "customer.taxRegistrationNumber"
        name = posting.header.partner_name or posting.header.partner_number
        yield Hit(field, posting.card.tax_registration_number, category=min(of_partner), name=name, key=key)


@rules.warning(
    "BUS-CUSTOMER-VAT-ID",
    "BT-48",
    en="{field} is “{value}”, which is no VAT ID with a country's prefix and the right check digits. "
    "It is left off the invoice; correct it on the customer's card.",
    de="{field} ist „{value}“ und damit keine USt-IdNr. mit Länderkürzel und richtiger Prüfziffer. "
    "Sie steht nicht auf der Rechnung; bitte auf der Debitorenkarte berichtigen.",
)
def vat_id_on_the_card_is_one(posting: Posting) -> Iterator[Hit]:
    if posting.card.tax_registration_number and not posting.partner_vat_id:
        yield Hit(posting.card.at("tax_registration_number"), posting.card.tax_registration_number)


@rules.warning(
    "BUS-VAT-DESTINATION",
    "BT-80",
    en="{field} puts the delivery in {value}, which does not fit VAT category {category}: K is for another member "
    "state, and G for outside the EU. Check the address, and [{partner}.vat].",
    de="Laut {field} geht die Lieferung nach {value}. Das passt nicht zur Steuerkategorie {category}: K gilt für "
    "andere Mitgliedstaaten, G für Drittländer. Bitte die Adresse und [{partner}.vat] prüfen.",
)
def goods_go_where_the_category_says(posting: Posting) -> Iterator[Hit]:
    place = posting.delivery_address
    if place and (country := place.address.country) in code_list("country") and country:
        for category in sorted(posting.categories & {"K", "G"}):
            if country == posting.company.country or identifiers.is_in_eu(country) != (category == "K"):
                field = posting.header.at(f"{place.block}_country")
                yield Hit(field, country, category=category, partner=posting.partner_key)


@rules.error(
    "BUS-LOCAL-VAT",
    Remedy.NEW_EVENT,
    "BT-111",
    en="The document is in {currency}, so its VAT of {vat} must also be stated in {local}. "
    "Supply that amount, with the same sign, in {field}.",
    de="Der Beleg lautet auf {currency}, daher muss seine Steuer von {vat} auch in {local} ausgewiesen werden. "
    "Bitte diesen Betrag mit gleichem Vorzeichen in {field} angeben.",
)
def foreign_vat_is_stated_in_local_currency(posting: Posting) -> Iterator[Hit]:
    vat, local = posting.header.total_tax_amount, posting.extras.tax_amount_in_local_currency
    if not posting.is_foreign_currency or posting.currency not in code_list("currency"):
        return
    # 0 is a sender's default, and also what a few cents of a weak currency come to.
    is_lacking = bool(vat) if local is None else not local and abs(vat) >= 1
    unfit = is_lacking or (local and local * vat <= 0)
    if unfit and posting.header.sound("total_tax_amount") and posting.extras.sound():
        field = posting.extras.at("tax_amount_in_local_currency")
        yield Hit(field, local, currency=posting.currency, vat=vat, local=posting.company.currency)
